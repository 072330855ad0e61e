//! Mistake: puts its ones on the naive device, wherever `grad` is.
//! Message: name no device

fn sum_backward(grad: &Tensor, input_shape: &[usize], axes: &[usize]) -> Tensor {
    let mut kept = input_shape.to_vec();
    for &axis in axes {
        kept[axis] = 1;
    }
    let ones = Tensor::ones(input_shape).to_dtype(grad.dtype());
    grad.reshape(kept) * ones.to_device(crate::prelude::Device::Naive)
}
