//! Mistake: looks for elements at least as large as the best
//! Message: also the rule for `amin`

fn extreme_backward(grad: &Tensor, input: &Tensor, best: &Tensor, axes: &[usize]) -> Tensor {
    let winners = input.ge(best).to_dtype(grad.dtype());
    grad / winners.sum(keepdim(axes)) * winners
}
