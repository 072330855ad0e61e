//! Mistake: guards the logarithm with a tiny constant
//! Message: take more care

impl Dual {
    pub fn log(self) -> Dual {
        let safe = self.value + 1e-12;
        Dual::new(safe.ln(), self.tangent / safe)
    }
}
