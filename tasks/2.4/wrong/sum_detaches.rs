//! Mistake: expands a detached gradient
//! Message: sum_backward leaves the graph

fn sum_backward(grad: &Tensor, input_shape: &[usize], axes: &[usize]) -> Tensor {
    let mut ones = input_shape.to_vec();
    axes.iter().for_each(|&axis| ones[axis] = 1);
    grad.detach().reshape(ones).expand(input_shape)
}
