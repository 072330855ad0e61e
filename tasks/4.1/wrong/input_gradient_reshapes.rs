//! Mistake: reshapes a tap's matrix where it should transpose it
//! Message: A reshape is not a transpose

fn input_gradient(grad: &Tensor, weight: &Tensor, steps: Steps, length: usize) -> Tensor {
    let share = |tap: usize| {
        let for_read = weight
            .select(2, tap)
            .reshape([weight.shape()[1], weight.shape()[0]])
            .matmul(grad);
        for_read.spread(2, tap * steps.dilation, steps.stride, length)
    };
    (1..weight.shape()[2]).fold(share(0), |total, tap| total + share(tap))
}
