//! Mistake: reads neighbouring elements whatever the dilation
//! Message: begins at t × dilation

fn slide(input: &Tensor, weight: &Tensor, steps: Steps) -> Tensor {
    let share = |tap: usize| {
        let read = input.slice(2, tap, usize::MAX, steps.stride);
        weight
            .select(2, tap)
            .matmul(&read.narrow(2, 0, steps.places))
    };
    (1..weight.shape()[2]).fold(share(0), |total, tap| total + share(tap))
}
