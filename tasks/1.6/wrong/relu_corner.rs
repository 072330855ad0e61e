//! Mistake: gives relu a slope of 1 at 0
//! Message: take more care

impl Dual {
    pub fn relu(self) -> Dual {
        if self.value < 0.0 {
            Dual::constant(0.0)
        } else {
            self
        }
    }
}
