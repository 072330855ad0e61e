//! Mistake: sums the stretched axes without keepdim
//! Message: must have exactly `shape`

pub fn unbroadcast(grad: &Tensor, shape: &[usize]) -> Tensor {
    let mut total = grad.clone();
    while total.dims() > shape.len() {
        total = total.sum(0);
    }
    let ones: Vec<usize> = (0..shape.len()).filter(|&axis| shape[axis] == 1).collect();
    total.sum(ones)
}
