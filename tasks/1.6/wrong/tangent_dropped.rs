//! Mistake: returns the slope of exp alone
//! Message: the slope alone

impl Dual {
    pub fn exp(self) -> Dual {
        Dual::new(self.value.exp(), self.value.exp())
    }
}
