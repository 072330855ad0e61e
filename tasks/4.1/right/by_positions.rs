//! Lists the positions that a tap reads, and adds to a total in a plain loop.

fn slide(input: &Tensor, weight: &Tensor, steps: Steps) -> Tensor {
    let mut total = input.sum(1).narrow(1, 0, 1).unsqueeze(1).zeros_like();
    for tap in 0..weight.shape()[2] {
        let positions = input.positions(steps.places, |p| p * steps.stride + tap * steps.dilation);
        total = total
            + weight
                .select(2, tap)
                .matmul(&input.index_select(2, &positions));
    }
    total
}
