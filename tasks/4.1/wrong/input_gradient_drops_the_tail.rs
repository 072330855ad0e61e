//! Mistake: ends the gradient at the last element that was read
//! Message: zeros for a tail

fn input_gradient(grad: &Tensor, weight: &Tensor, steps: Steps, length: usize) -> Tensor {
    let read = (steps.places - 1) * steps.stride + (weight.shape()[2] - 1) * steps.dilation + 1;
    let share = |tap: usize| {
        let for_read = weight.select(2, tap).transpose(0, 1).matmul(grad);
        for_read.spread(2, tap * steps.dilation, steps.stride, read.min(length))
    };
    (1..weight.shape()[2]).fold(share(0), |total, tap| total + share(tap))
}
