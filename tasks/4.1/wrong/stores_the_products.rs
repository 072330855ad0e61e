//! Mistake: multiplies by broadcasting, and then sums
//! Message: stores every product

fn slide(input: &Tensor, weight: &Tensor, steps: Steps) -> Tensor {
    let share = |tap: usize| {
        let read = input.slice(2, tap * steps.dilation, usize::MAX, steps.stride);
        (weight.narrow(2, tap, 1) * read.narrow(2, 0, steps.places).unsqueeze(1)).sum(2)
    };
    (1..weight.shape()[2]).fold(share(0), |total, tap| total + share(tap))
}
