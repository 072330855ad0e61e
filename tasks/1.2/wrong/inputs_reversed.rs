//! Mistake: records the inputs last to first
//! Message: reverse order

impl Scalar {
    pub fn apply(op: Op, inputs: Vec<Scalar>) -> Scalar {
        let mut values = Vec::new();
        for input in &inputs {
            values.push(input.value());
        }
        let value = op.forward(&values);
        Scalar::from_history(value, op, inputs.into_iter().rev().collect())
    }
}
