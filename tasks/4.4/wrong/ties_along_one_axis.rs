//! Mistake: counts ties along the first axis only
//! Message: all of `axes` at once

fn extreme_backward(grad: &Tensor, input: &Tensor, best: &Tensor, axes: &[usize]) -> Tensor {
    let winners = input.eq(best).to_dtype(grad.dtype());
    grad / winners.sum(keepdim(axes[0])) * winners
}
