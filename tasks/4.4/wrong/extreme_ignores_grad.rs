//! Mistake: drops the incoming gradient
//! Message: the incoming gradient is ignored

fn extreme_backward(grad: &Tensor, input: &Tensor, best: &Tensor, axes: &[usize]) -> Tensor {
    let winners = input.eq(best).to_dtype(grad.dtype());
    grad.ones_like() / winners.sum(keepdim(axes)) * winners
}
