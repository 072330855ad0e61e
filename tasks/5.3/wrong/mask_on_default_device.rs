//! Mistake: leaves the mask on the default device
//! Message: `to_device`

fn weigh_keys(queries: &Tensor, keys: &Tensor, lead: Option<usize>) -> Tensor {
    let size = queries.shape()[queries.dims() - 1] as f64;
    let mut scores = (queries / size.sqrt()).matmul(&keys.transpose(-2, -1));
    if let Some(lead) = lead {
        let grid = Tensor::ones(&scores.shape()[scores.dims() - 2..]);
        scores = scores.masked_fill(&grid.tril(lead as isize).eq(0.0), f64::NEG_INFINITY);
    }
    scores.softmax(-1)
}
