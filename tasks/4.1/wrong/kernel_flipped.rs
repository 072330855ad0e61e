//! Mistake: flips the kernel, as signal processing does
//! Message: the kernel is flipped

fn slide(input: &Tensor, weight: &Tensor, steps: Steps) -> Tensor {
    let share = |tap: usize| {
        let read = input.slice(2, tap * steps.dilation, usize::MAX, steps.stride);
        weight
            .select(2, weight.shape()[2] - 1 - tap)
            .matmul(&read.narrow(2, 0, steps.places))
    };
    (1..weight.shape()[2]).fold(share(0), |total, tap| total + share(tap))
}
