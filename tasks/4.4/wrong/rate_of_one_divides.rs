//! Mistake: divides by 0 at a rate of 1
//! Message: 1 / 0

impl Layer for Dropout {
    fn forward(&self, input: &Tensor) -> Tensor {
        if self.mode.get() == Mode::Eval {
            return input.clone();
        }
        input * input.rand_like().ge(self.rate) / (1.0 - self.rate)
    }
}
