//! Mistake: divides the gradient among the terms
//! Message: gets the whole gradient

fn sum_backward(grad: &Tensor, input_shape: &[usize], axes: &[usize]) -> Tensor {
    let mut ones = input_shape.to_vec();
    axes.iter().for_each(|&axis| ones[axis] = 1);
    let terms: usize = axes.iter().map(|&axis| input_shape[axis]).product();
    (grad.reshape(ones) / terms as f64).expand(input_shape)
}
