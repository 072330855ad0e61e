//! Mistake: loops over the numbers and builds a new tensor
//! Message: relu_backward leaves the graph

fn relu_backward(grad: &Tensor, output: &Tensor) -> Tensor {
    let pairs = grad.to_vec::<f64>().into_iter().zip(output.to_vec::<f64>());
    let passed = pairs.map(|(g, y)| if y > 0.0 { g } else { 0.0 }).collect();
    Tensor::from_vec(passed, grad.shape())
        .to_dtype(grad.dtype())
        .to_device(grad.device())
}
