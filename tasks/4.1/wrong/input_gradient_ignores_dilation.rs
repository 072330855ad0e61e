//! Mistake: forgets the dilation on the way back
//! Message: share begins at t × dilation

fn input_gradient(grad: &Tensor, weight: &Tensor, steps: Steps, length: usize) -> Tensor {
    let share = |tap: usize| {
        let for_read = weight.select(2, tap).transpose(0, 1).matmul(grad);
        for_read.spread(2, tap, steps.stride, length)
    };
    (1..weight.shape()[2]).fold(share(0), |total, tap| total + share(tap))
}
