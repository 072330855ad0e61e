//! Written by a model from the book alone, with no sight of the reference.

fn relu_backward(grad: &Tensor, output: &Tensor) -> Tensor {
    grad * output.gt(0.0)
}

fn unbroadcast(grad: &Tensor, shape: &[usize]) -> Tensor {
    let extra = grad.dims() - shape.len();
    let mut result = grad.clone();
    for _ in 0..extra {
        result = result.sum(0);
    }
    for axis in 0..shape.len() {
        if shape[axis] == 1 {
            result = result.sum(keepdim(axis));
        }
    }
    result
}

fn matmul_backward_left(grad: &Tensor, right: &Tensor) -> Tensor {
    grad.matmul(&right.transpose(-1, -2))
}

fn matmul_backward_right(grad: &Tensor, left: &Tensor) -> Tensor {
    left.transpose(-1, -2).matmul(grad)
}
