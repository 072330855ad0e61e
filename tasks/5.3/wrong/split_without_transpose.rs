//! Mistake: reshapes straight to [batch, heads, positions, size]
//! Message: it takes a transpose

impl MultiheadAttention {
    pub fn split_heads(&self, input: &Tensor) -> [Tensor; 3] {
        let (batch, positions) = (input.shape()[0], input.shape()[1]);
        let size = input.shape()[2] / self.heads;
        let shape = [batch, positions, 3, self.heads, size];
        let all = self.in_proj.forward(input).reshape(shape);
        [0, 1, 2].map(|part| {
            all.select(2, part)
                .reshape([batch, self.heads, positions, size])
        })
    }
}
