//! Mistake: starts from a detached gradient
//! Message: unbroadcast leaves the graph

pub fn unbroadcast(grad: &Tensor, shape: &[usize]) -> Tensor {
    let mut total = grad.detach();
    while total.dims() > shape.len() {
        total = total.sum(0);
    }
    for axis in 0..shape.len() {
        if shape[axis] == 1 {
            total = total.sum(keepdim(axis));
        }
    }
    total
}
