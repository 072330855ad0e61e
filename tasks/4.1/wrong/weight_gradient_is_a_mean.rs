//! Mistake: averages over the batch
//! Message: where a sum is wanted

fn weight_gradient(grad: &Tensor, input: &Tensor, steps: Steps, taps: usize) -> Tensor {
    let for_tap = |tap: usize| {
        let read = input.slice(2, tap * steps.dilation, usize::MAX, steps.stride);
        let read = read.narrow(2, 0, steps.places);
        grad.matmul(&read.transpose(1, 2)).mean(0)
    };
    Tensor::stack(&(0..taps).map(for_tap).collect::<Vec<_>>(), 2)
}
