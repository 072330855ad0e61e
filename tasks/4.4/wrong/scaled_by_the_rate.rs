//! Mistake: divides by the chance of being dropped
//! Message: chance of surviving

impl Layer for Dropout {
    fn forward(&self, input: &Tensor) -> Tensor {
        if self.mode.get() == Mode::Eval {
            return input.clone();
        }
        if self.rate == 1.0 {
            return input * 0.0;
        }
        input * input.rand_like().ge(self.rate) / self.rate
    }
}
