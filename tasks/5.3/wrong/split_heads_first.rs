//! Mistake: gives each head a query, a key and a value in a row
//! Message: all the queries, then all the keys

impl MultiheadAttention {
    pub fn split_heads(&self, input: &Tensor) -> [Tensor; 3] {
        let (batch, positions) = (input.shape()[0], input.shape()[1]);
        let size = input.shape()[2] / self.heads;
        let shape = [batch, positions, self.heads, 3, size];
        let all = self.in_proj.forward(input).reshape(shape);
        [0, 1, 2].map(|part| all.select(3, part).transpose(1, 2))
    }
}
