//! Mistake: makes one draw for each plane of an image
//! Message: one draw for each element

impl Layer for Dropout {
    fn forward(&self, input: &Tensor) -> Tensor {
        if self.mode.get() == Mode::Eval {
            return input.clone();
        }
        if self.rate == 1.0 {
            return input * 0.0;
        }
        let draws = if input.dims() == 4 {
            input.sum(crate::tensor::keepdim([2, 3]))
        } else {
            input.clone()
        };
        input * draws.rand_like().ge(self.rate) / (1.0 - self.rate)
    }
}
