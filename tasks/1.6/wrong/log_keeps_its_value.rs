//! Mistake: changes the tangent but not the value
//! Message: what plain numbers would give

impl Dual {
    pub fn log(self) -> Dual {
        Dual::new(self.value, self.tangent / self.value)
    }
}
