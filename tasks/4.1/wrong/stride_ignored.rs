//! Mistake: moves the kernel by 1 whatever the stride
//! Message: the stride separates places

fn slide(input: &Tensor, weight: &Tensor, steps: Steps) -> Tensor {
    let share = |tap: usize| {
        let read = input.slice(2, tap * steps.dilation, usize::MAX, 1);
        weight
            .select(2, tap)
            .matmul(&read.narrow(2, 0, steps.places))
    };
    (1..weight.shape()[2]).fold(share(0), |total, tap| total + share(tap))
}
