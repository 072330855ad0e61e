//! Mistake: flips the kernel as well as moving the shares forward
//! Message: the kernel is flipped

fn input_gradient(grad: &Tensor, weight: &Tensor, steps: Steps, length: usize) -> Tensor {
    let share = |tap: usize| {
        let for_read = weight.flip(2).select(2, tap).transpose(0, 1).matmul(grad);
        for_read.spread(2, tap * steps.dilation, steps.stride, length)
    };
    (1..weight.shape()[2]).fold(share(0), |total, tap| total + share(tap))
}
