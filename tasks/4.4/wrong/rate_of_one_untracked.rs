//! Mistake: returns fresh zeros at a rate of 1
//! Message: it leaves the graph

impl Layer for Dropout {
    fn forward(&self, input: &Tensor) -> Tensor {
        if self.mode.get() == Mode::Eval {
            return input.clone();
        }
        if self.rate == 1.0 {
            return input.zeros_like();
        }
        input * input.rand_like().ge(self.rate) / (1.0 - self.rate)
    }
}
