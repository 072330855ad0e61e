//! Mistake: computes a difference but records a sum
//! Message: does not describe a subtraction

impl Scalar {
    pub fn subtract(&self, other: &Scalar) -> Scalar {
        Scalar::from_history(
            self.value() - other.value(),
            Op::Add,
            vec![self.clone(), other.clone()],
        )
    }
}
