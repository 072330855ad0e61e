//! Mistake: divides by subtracting logarithms
//! Message: may be negative

impl Scalar {
    pub fn divide(&self, other: &Scalar) -> Scalar {
        (self.log() - other.log()).exp()
    }
}
