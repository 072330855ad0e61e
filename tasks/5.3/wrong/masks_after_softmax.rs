//! Mistake: zeroes the weights after the softmax
//! Message: hide the scores before the softmax

fn weigh_keys(queries: &Tensor, keys: &Tensor, lead: Option<usize>) -> Tensor {
    let size = queries.shape()[queries.dims() - 1] as f64;
    let mut scores = (queries / size.sqrt()).matmul(&keys.transpose(-2, -1));
    if let Some(lead) = lead {
        let grid = Tensor::ones(&scores.shape()[scores.dims() - 2..]).to_device(scores.device());
        return scores.softmax(-1).tril(lead as isize);
    }
    scores.softmax(-1)
}
