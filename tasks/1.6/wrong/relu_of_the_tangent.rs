//! Mistake: applies relu to both parts
//! Message: sign of the value

impl Dual {
    pub fn relu(self) -> Dual {
        Dual::new(self.value.max(0.0), self.tangent.max(0.0))
    }
}
