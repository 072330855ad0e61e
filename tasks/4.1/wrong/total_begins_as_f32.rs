//! Mistake: adds the taps to `Tensor::zeros`
//! Message: right in f32 but not in f64

fn slide(input: &Tensor, weight: &Tensor, steps: Steps) -> Tensor {
    let share = |tap: usize| {
        let read = input.slice(2, tap * steps.dilation, usize::MAX, steps.stride);
        weight
            .select(2, tap)
            .matmul(&read.narrow(2, 0, steps.places))
    };
    let zeros = Tensor::zeros([input.shape()[0], weight.shape()[0], steps.places]);
    (0..weight.shape()[2]).fold(zeros, |total, tap| total + share(tap))
}
