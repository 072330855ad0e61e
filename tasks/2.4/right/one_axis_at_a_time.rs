//! Loops over single axes, multiplies by a mask, and transposes the whole of matmul's rules.

fn mul_backward(grad: &Tensor, other_factor: &Tensor) -> Tensor {
    other_factor.clone() * grad.clone()
}

fn exp_backward(grad: &Tensor, output: &Tensor) -> Tensor {
    output * grad
}

fn log_backward(grad: &Tensor, input: &Tensor) -> Tensor {
    (1.0 / input) * grad
}

fn relu_backward(grad: &Tensor, output: &Tensor) -> Tensor {
    grad * output.gt(0.0)
}

pub fn unbroadcast(grad: &Tensor, shape: &[usize]) -> Tensor {
    let mut total = grad.clone();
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

fn sum_backward(grad: &Tensor, input_shape: &[usize], axes: &[usize]) -> Tensor {
    let mut restored = grad.clone();
    for axis in 0..input_shape.len() {
        if axes.contains(&axis) && grad.dims() < input_shape.len() {
            restored = restored.unsqueeze(axis);
        }
    }
    restored + grad.sum_all().zeros_like().expand(input_shape)
}

fn permute_backward(grad: &Tensor, order: &[usize]) -> Tensor {
    let mut back = Vec::new();
    for axis in 0..order.len() {
        back.push(order.iter().position(|&old| old == axis).unwrap());
    }
    grad.permute(back)
}

fn matmul_backward_left(grad: &Tensor, right: &Tensor) -> Tensor {
    right.matmul(&grad.transpose(-1, -2)).transpose(-1, -2)
}

fn matmul_backward_right(grad: &Tensor, left: &Tensor) -> Tensor {
    grad.transpose(-1, -2).matmul(left).transpose(-1, -2)
}
