//! Mistake: lays a tap's shares side by side
//! Message: lie a stride apart

fn input_gradient(grad: &Tensor, weight: &Tensor, steps: Steps, length: usize) -> Tensor {
    let share = |tap: usize| {
        let for_read = weight.select(2, tap).transpose(0, 1).matmul(grad);
        for_read.spread(2, tap * steps.dilation, 1, length)
    };
    (1..weight.shape()[2]).fold(share(0), |total, tap| total + share(tap))
}
