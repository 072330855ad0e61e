//! Unrolls the taps for one product, and writes the input's gradient as a convolution.

fn slide(input: &Tensor, weight: &Tensor, steps: Steps) -> Tensor {
    let (batch, outputs, taps) = (input.shape()[0], weight.shape()[0], weight.shape()[2]);
    let depth = weight.shape()[1] * taps;
    let read = |tap: usize| {
        let first = tap * steps.dilation;
        input.slice(
            2,
            first,
            first + (steps.places - 1) * steps.stride + 1,
            steps.stride,
        )
    };
    let unrolled = Tensor::stack(&(0..taps).map(read).collect::<Vec<_>>(), 2);
    weight
        .reshape([outputs, depth])
        .matmul(&unrolled.reshape([batch, depth, steps.places]))
}

fn input_gradient(grad: &Tensor, weight: &Tensor, steps: Steps, length: usize) -> Tensor {
    let reach = (weight.shape()[2] - 1) * steps.dilation;
    let gapped = grad.spread(2, reach, steps.stride, length + reach);
    let back = Steps {
        stride: 1,
        places: length,
        ..steps
    };
    slide(&gapped, &weight.flip(2).transpose(0, 1), back)
}

fn weight_gradient(grad: &Tensor, input: &Tensor, steps: Steps, taps: usize) -> Tensor {
    let for_tap = |tap: usize| {
        let read = input.slice(2, tap * steps.dilation, usize::MAX, steps.stride);
        read.narrow(2, 0, steps.places)
            .matmul(&grad.transpose(1, 2))
    };
    Tensor::stack(&(0..taps).map(for_tap).collect::<Vec<_>>(), 0)
        .sum(1)
        .permute([2, 1, 0])
}
