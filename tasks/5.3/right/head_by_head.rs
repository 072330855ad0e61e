//! Adds a mask of −∞ that a loop builds, and cuts and joins the heads one at a time.

fn weigh_keys(queries: &Tensor, keys: &Tensor, lead: Option<usize>) -> Tensor {
    let count = |x: &Tensor, back: usize| x.shape()[x.dims() - back];
    let (rows, columns) = (count(queries, 2), count(keys, 2));
    let mut penalties = Vec::new();
    for i in 0..rows {
        for j in 0..columns {
            let hidden = lead.is_some_and(|lead| j > i + lead);
            penalties.push(if hidden { f64::NEG_INFINITY } else { 0.0 });
        }
    }
    let penalties = Tensor::from_vec(penalties, [rows, columns])
        .to_dtype(queries.dtype())
        .to_device(queries.device());
    let dots = (queries.unsqueeze(-2) * keys.unsqueeze(-3)).sum(-1);
    (dots * (count(keys, 1) as f64).powf(-0.5) + penalties).softmax(-1)
}

impl MultiheadAttention {
    pub fn split_heads(&self, input: &Tensor) -> [Tensor; 3] {
        let (all, width) = (self.in_proj.forward(input), input.shape()[2]);
        let size = width / self.heads;
        [0, width, 2 * width].map(|start| {
            let heads: Vec<Tensor> = (0..self.heads)
                .map(|head| all.narrow(2, start + head * size, size))
                .collect();
            Tensor::stack(&heads, 1)
        })
    }
}

impl MultiheadAttention {
    pub fn join_heads(&self, results: &Tensor) -> Tensor {
        let heads: Vec<Tensor> = (0..self.heads)
            .map(|head| results.select(1, head))
            .collect();
        self.out_proj.forward(&Tensor::cat(&heads, -1))
    }
}
