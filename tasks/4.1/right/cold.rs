//! Written by a model from the book alone, with no sight of the reference.

fn slide(input: &Tensor, weight: &Tensor, steps: Steps) -> Tensor {
    (0..weight.shape()[2])
        .map(|t| {
            let read = input
                .slice(2, t * steps.dilation, input.shape()[2], steps.stride)
                .narrow(2, 0, steps.places);
            weight.select(2, t).matmul(&read)
        })
        .reduce(|total, next| total + next)
        .unwrap()
}

fn input_gradient(grad: &Tensor, weight: &Tensor, steps: Steps, length: usize) -> Tensor {
    (0..weight.shape()[2])
        .map(|t| {
            let share = weight.select(2, t).transpose(0, 1).matmul(grad);
            share.spread(2, t * steps.dilation, steps.stride, length)
        })
        .reduce(|total, next| total + next)
        .unwrap()
}

fn weight_gradient(grad: &Tensor, input: &Tensor, steps: Steps, taps: usize) -> Tensor {
    let mut parts = Vec::new();
    for t in 0..taps {
        let read = input
            .slice(2, t * steps.dilation, input.shape()[2], steps.stride)
            .narrow(2, 0, steps.places);
        parts.push(grad.matmul(&read.transpose(1, 2)).sum(0));
    }
    Tensor::stack(&parts, 2)
}
