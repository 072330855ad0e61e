//! Mistake: keeps what it should drop
//! Message: not of being kept

impl Layer for Dropout {
    fn forward(&self, input: &Tensor) -> Tensor {
        if self.mode.get() == Mode::Eval {
            return input.clone();
        }
        if self.rate == 1.0 {
            return input * 0.0;
        }
        input * input.rand_like().lt(self.rate) / (1.0 - self.rate)
    }
}
