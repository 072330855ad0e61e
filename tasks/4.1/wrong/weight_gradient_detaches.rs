//! Mistake: treats the input as a constant
//! Message: weight_gradient leaves the graph

fn weight_gradient(grad: &Tensor, input: &Tensor, steps: Steps, taps: usize) -> Tensor {
    let for_tap = |tap: usize| {
        let read = input
            .detach()
            .slice(2, tap * steps.dilation, usize::MAX, steps.stride);
        let read = read.narrow(2, 0, steps.places);
        grad.matmul(&read.transpose(1, 2)).sum(0)
    };
    Tensor::stack(&(0..taps).map(for_tap).collect::<Vec<_>>(), 2)
}
