//! Mistake: takes sigmoid's slope at its result
//! Message: sigmoid's slope is taken at the input

impl Dual {
    pub fn sigmoid(self) -> Dual {
        let value = crate::operators::sigmoid(self.value);
        Dual::new(value, crate::operators::sigmoid_back(value, self.tangent))
    }
}
