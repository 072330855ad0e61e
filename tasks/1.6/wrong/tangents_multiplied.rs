//! Mistake: multiplies the tangents
//! Message: two terms

impl Mul for Dual {
    fn mul(self, other: Dual) -> Dual {
        Dual::new(self.value * other.value, self.tangent * other.tangent)
    }
}
