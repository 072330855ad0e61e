//! Mistake: lets an element that is nearly the best tie
//! Message: exact equality

fn extreme_backward(grad: &Tensor, input: &Tensor, best: &Tensor, axes: &[usize]) -> Tensor {
    let winners = (input - best).abs().lt(1e-6).to_dtype(grad.dtype());
    grad / winners.sum(keepdim(axes)) * winners
}
