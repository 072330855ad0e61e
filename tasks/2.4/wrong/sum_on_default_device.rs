//! Mistake: stretches by adding zeros made on the default device
//! Message: not off the default device

fn sum_backward(grad: &Tensor, input_shape: &[usize], axes: &[usize]) -> Tensor {
    let mut ones = input_shape.to_vec();
    axes.iter().for_each(|&axis| ones[axis] = 1);
    grad.reshape(ones) + Tensor::zeros(input_shape).to_dtype(grad.dtype())
}
