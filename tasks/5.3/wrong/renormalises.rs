//! Mistake: zeroes the weights after the softmax, and scales up the rest
//! Message: crowd out the rest

fn weigh_keys(queries: &Tensor, keys: &Tensor, lead: Option<usize>) -> Tensor {
    let size = queries.shape()[queries.dims() - 1] as f64;
    let mut scores = (queries / size.sqrt()).matmul(&keys.transpose(-2, -1));
    if let Some(lead) = lead {
        let grid = Tensor::ones(&scores.shape()[scores.dims() - 2..]).to_device(scores.device());
        let kept = scores.softmax(-1).tril(lead as isize);
        return &kept / kept.sum(crate::tensor::keepdim(-1));
    }
    scores.softmax(-1)
}
