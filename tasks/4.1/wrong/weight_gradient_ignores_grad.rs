//! Mistake: sums what each tap read, with no weights
//! Message: the incoming gradient is ignored

fn weight_gradient(grad: &Tensor, input: &Tensor, steps: Steps, taps: usize) -> Tensor {
    let for_tap = |tap: usize| {
        let read = input.slice(2, tap * steps.dilation, usize::MAX, steps.stride);
        let read = read.narrow(2, 0, steps.places);
        grad.ones_like().matmul(&read.transpose(1, 2)).sum(0)
    };
    Tensor::stack(&(0..taps).map(for_tap).collect::<Vec<_>>(), 2)
}
