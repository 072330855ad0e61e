//! Joins on borders of minus infinity, and finds the best of each row and then the best row.

fn max_pool(input: &Tensor, window: Window, padding: [usize; 2]) -> Tensor {
    let mut padded = input.clone();
    for axis in [2, 3] {
        let mut shape = padded.shape().to_vec();
        shape[axis] = padding[axis - 2];
        let border = padded
            .narrow(axis, 0, 1)
            .full_like(f64::NEG_INFINITY)
            .expand(shape);
        padded = Tensor::cat(&[&border, &padded, &border], axis);
    }
    let best = |x: Tensor, axis: usize| {
        x.gather(axis, &x.argmax(axis).unsqueeze(axis))
            .squeeze(axis)
    };
    best(best(padded.im2col(window), 3), 2)
}
