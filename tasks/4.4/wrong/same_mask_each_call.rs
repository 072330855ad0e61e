//! Mistake: seeds the generator itself
//! Message: never seed the generator

impl Layer for Dropout {
    fn forward(&self, input: &Tensor) -> Tensor {
        if self.mode.get() == Mode::Eval {
            return input.clone();
        }
        if self.rate == 1.0 {
            return input * 0.0;
        }
        crate::random::manual_seed(0);
        input * input.rand_like().ge(self.rate) / (1.0 - self.rate)
    }
}
