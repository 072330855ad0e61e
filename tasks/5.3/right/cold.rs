//! Written by a model from the book alone, with no sight of the reference.

fn weigh_keys(queries: &Tensor, keys: &Tensor, lead: Option<usize>) -> Tensor {
    let size = *queries.shape().last().unwrap();
    let mut scores = queries.matmul(&keys.transpose(-1, -2)) / (size as f64).sqrt();
    if let Some(lead) = lead {
        let q = queries.shape()[queries.dims() - 2];
        let k = keys.shape()[keys.dims() - 2];
        let numbers = |count: usize| Tensor::arange(0..count as i64).to_device(queries.device());
        let hidden = numbers(k).gt(numbers(q).unsqueeze(1) + lead as f64);
        scores = scores.masked_fill(&hidden, f64::NEG_INFINITY);
    }
    scores.softmax(-1)
}

impl MultiheadAttention {
    fn split_heads(&self, input: &Tensor) -> [Tensor; 3] {
        let (batch, positions, width) = (input.shape()[0], input.shape()[1], input.shape()[2]);
        let all = self.in_proj.forward(input);
        [0, 1, 2].map(|i| {
            all.narrow(2, i * width, width)
                .reshape([batch, positions, self.heads, width / self.heads])
                .transpose(1, 2)
        })
    }

    fn join_heads(&self, results: &Tensor) -> Tensor {
        let s = results.shape();
        let joined = results.transpose(1, 2).reshape([s[0], s[2], s[1] * s[3]]);
        self.out_proj.forward(&joined)
    }
}
