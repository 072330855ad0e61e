//! Mistake: records the operation but keeps the first input's value
//! Message: what the operation gives

impl Scalar {
    pub fn apply(op: Op, inputs: Vec<Scalar>) -> Scalar {
        Scalar::from_history(inputs[0].value(), op, inputs)
    }
}
