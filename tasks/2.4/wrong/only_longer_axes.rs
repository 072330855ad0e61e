//! Mistake: takes a stretched axis to be longer than 1
//! Message: stretched to size 0

pub fn unbroadcast(grad: &Tensor, shape: &[usize]) -> Tensor {
    let mut total = grad.clone();
    while total.dims() > shape.len() {
        total = total.sum(0);
    }
    for axis in 0..shape.len() {
        if total.shape()[axis] > shape[axis] {
            total = total.sum(keepdim(axis));
        }
    }
    total
}
