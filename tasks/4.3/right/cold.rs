//! Written by a model from the book alone, with no sight of the reference.

fn average_pool(input: &Tensor, window: Window, padding: [usize; 2]) -> Tensor {
    let (r, c) = (padding[0] as isize, padding[1] as isize);
    input.pad(&[(c, c), (r, r)]).im2col(window).mean([2, 3])
}

fn max_pool(input: &Tensor, window: Window, padding: [usize; 2]) -> Tensor {
    let (r, c) = (padding[0] as isize, padding[1] as isize);
    let amounts = [(c, c), (r, r)];
    let outside = input.ones_like().pad(&amounts).eq(0.0);
    let columns = input
        .pad(&amounts)
        .masked_fill(&outside, f64::NEG_INFINITY)
        .im2col(window);
    let s = columns.shape();
    let taps = columns.reshape([s[0], s[1], s[2] * s[3], s[4], s[5]]);
    taps.gather(2, &taps.argmax(2).unsqueeze(2)).squeeze(2)
}
