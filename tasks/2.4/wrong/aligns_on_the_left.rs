//! Mistake: sums away the last axes
//! Message: line up at the right

pub fn unbroadcast(grad: &Tensor, shape: &[usize]) -> Tensor {
    let mut total = grad.clone();
    while total.dims() > shape.len() {
        total = total.sum(-1);
    }
    total
}
