//! Mistake: treats the gradient as a constant
//! Message: extreme_backward leaves the graph

fn extreme_backward(grad: &Tensor, input: &Tensor, best: &Tensor, axes: &[usize]) -> Tensor {
    let winners = input.eq(best).to_dtype(grad.dtype());
    grad.detach() / winners.sum(keepdim(axes)) * winners
}
