//! Mistake: loses the sign of the inverse's slope
//! Message: negative on both sides

impl Dual {
    pub fn inv(self) -> Dual {
        Dual::new(1.0 / self.value, self.tangent / (self.value * self.value))
    }
}
