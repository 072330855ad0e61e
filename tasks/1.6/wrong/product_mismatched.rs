//! Mistake: pairs each tangent with its own value
//! Message: the other's value

impl Mul for Dual {
    fn mul(self, other: Dual) -> Dual {
        Dual::new(
            self.value * other.value,
            self.tangent * self.value + other.tangent * other.value,
        )
    }
}
