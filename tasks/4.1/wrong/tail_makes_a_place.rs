//! Mistake: pads the tail, and gives it a place of its own
//! Message: a tail too short for the kernel makes no place

fn slide(input: &Tensor, weight: &Tensor, steps: Steps) -> Tensor {
    let reach = (weight.shape()[2] - 1) * steps.dilation + 1;
    let places = (input.shape()[2] - reach).div_ceil(steps.stride) + 1;
    let input = input.pad(&[(0, steps.stride as isize)]);
    let share = |tap: usize| {
        let read = input.slice(2, tap * steps.dilation, usize::MAX, steps.stride);
        weight.select(2, tap).matmul(&read.narrow(2, 0, places))
    };
    (1..weight.shape()[2]).fold(share(0), |total, tap| total + share(tap))
}
