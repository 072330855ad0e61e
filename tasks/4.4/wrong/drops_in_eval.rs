//! Mistake: never looks at the mode
//! Message: neither drops nor scales

impl Layer for Dropout {
    fn forward(&self, input: &Tensor) -> Tensor {
        if self.rate == 1.0 {
            return input * 0.0;
        }
        input * input.rand_like().ge(self.rate) / (1.0 - self.rate)
    }
}
