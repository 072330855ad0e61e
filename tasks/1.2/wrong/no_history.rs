//! Mistake: returns a leaf
//! Message: the result is a leaf

impl Scalar {
    pub fn apply(op: Op, inputs: Vec<Scalar>) -> Scalar {
        let mut values = Vec::new();
        for input in &inputs {
            values.push(input.value());
        }
        let value = op.forward(&values);
        Scalar::new(value)
    }
}
