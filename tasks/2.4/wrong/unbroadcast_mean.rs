//! Mistake: averages the copies
//! Message: mean over the copies

pub fn unbroadcast(grad: &Tensor, shape: &[usize]) -> Tensor {
    let mut total = grad.clone();
    while total.dims() > shape.len() {
        total = total.mean(0);
    }
    for axis in 0..shape.len() {
        if shape[axis] == 1 {
            total = total.mean(keepdim(axis));
        }
    }
    total
}
