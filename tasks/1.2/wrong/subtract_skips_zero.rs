//! Mistake: records nothing when it takes away 0
//! Message: leaves no record

impl Scalar {
    pub fn subtract(&self, other: &Scalar) -> Scalar {
        if other.value() == 0.0 {
            self.clone()
        } else {
            self + -other
        }
    }
}
