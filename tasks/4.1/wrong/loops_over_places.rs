//! Mistake: makes a tensor for each place
//! Message: loop over the taps

fn slide(input: &Tensor, weight: &Tensor, steps: Steps) -> Tensor {
    let taps = weight.shape()[2];
    let kernels = weight
        .reshape([weight.shape()[0], input.shape()[1] * taps])
        .transpose(0, 1);
    let at = |place: usize| {
        let under = input
            .slice(2, place * steps.stride, usize::MAX, steps.dilation)
            .narrow(2, 0, taps);
        under
            .reshape([input.shape()[0], kernels.shape()[0]])
            .matmul(&kernels)
    };
    Tensor::stack(&(0..steps.places).map(at).collect::<Vec<_>>(), 2)
}
