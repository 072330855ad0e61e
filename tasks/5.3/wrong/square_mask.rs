//! Mistake: assumes as many keys as queries
//! Message: need not be square

fn weigh_keys(queries: &Tensor, keys: &Tensor, lead: Option<usize>) -> Tensor {
    let size = queries.shape()[queries.dims() - 1] as f64;
    let mut scores = (queries / size.sqrt()).matmul(&keys.transpose(-2, -1));
    if let Some(lead) = lead {
        let grid = Tensor::ones([keys.shape()[keys.dims() - 2]; 2]).to_device(scores.device());
        scores = scores.masked_fill(&grid.tril(lead as isize).eq(0.0), f64::NEG_INFINITY);
    }
    scores.softmax(-1)
}
