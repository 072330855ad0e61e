//! Mistake: sums the added axes but not the stretched ones
//! Message: may have been stretched

pub fn unbroadcast(grad: &Tensor, shape: &[usize]) -> Tensor {
    let mut total = grad.clone();
    while total.dims() > shape.len() {
        total = total.sum(0);
    }
    total
}
