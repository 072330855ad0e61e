//! Mistake: lets a later tap's share replace an earlier one's
//! Message: gets the sum of their shares

fn input_gradient(grad: &Tensor, weight: &Tensor, steps: Steps, length: usize) -> Tensor {
    let share = |tap: usize| {
        let for_read = weight.select(2, tap).transpose(0, 1).matmul(grad);
        for_read.spread(2, tap * steps.dilation, steps.stride, length)
    };
    (1..weight.shape()[2]).fold(share(0), |total, tap| {
        share(tap).ne(0.0).if_else(share(tap), total)
    })
}
