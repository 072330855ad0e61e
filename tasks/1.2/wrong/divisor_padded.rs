//! Mistake: guards the division with a tiny constant
//! Message: add nothing to it

impl Scalar {
    pub fn divide(&self, other: &Scalar) -> Scalar {
        self * (other + 1e-12).inv()
    }
}
