//! Mistake: draws with `Tensor::rand`
//! Message: not off the default device

impl Layer for Dropout {
    fn forward(&self, input: &Tensor) -> Tensor {
        if self.mode.get() == Mode::Eval {
            return input.clone();
        }
        if self.rate == 1.0 {
            return input * 0.0;
        }
        input * Tensor::rand(input.shape()).ge(self.rate) / (1.0 - self.rate)
    }
}
