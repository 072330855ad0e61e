//! Mistake: records new leaves of the same values
//! Message: makes a different one

impl Scalar {
    pub fn apply(op: Op, inputs: Vec<Scalar>) -> Scalar {
        let mut values = Vec::new();
        for input in &inputs {
            values.push(input.value());
        }
        let value = op.forward(&values);
        Scalar::from_history(value, op, values.into_iter().map(Scalar::new).collect())
    }
}
