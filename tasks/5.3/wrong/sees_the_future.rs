//! Mistake: applies no mask
//! Message: sees the future

fn weigh_keys(queries: &Tensor, keys: &Tensor, lead: Option<usize>) -> Tensor {
    let size = queries.shape()[queries.dims() - 1] as f64;
    (queries.matmul(&keys.transpose(-2, -1)) / size.sqrt()).softmax(-1)
}
