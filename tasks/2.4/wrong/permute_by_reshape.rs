//! Mistake: gives the gradient the old shape without moving an axis
//! Message: nor a reshape

fn permute_backward(grad: &Tensor, order: &[usize]) -> Tensor {
    let mut shape = vec![0; order.len()];
    for (axis, &size) in grad.shape().iter().enumerate() {
        shape[order[axis]] = size;
    }
    grad.reshape(shape)
}
