//! Mistake: inverts the plain number
//! Message: leaves no record

impl Scalar {
    pub fn divide(&self, other: &Scalar) -> Scalar {
        self * (1.0 / other.value())
    }
}
