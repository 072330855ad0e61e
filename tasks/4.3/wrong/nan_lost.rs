//! Mistake: keeps a running best by `gt`
//! Message: every comparison with NaN is false

fn max_pool(input: &Tensor, window: Window, padding: [usize; 2]) -> Tensor {
    let amounts = [padding[1], padding[0]].map(|n| (n as isize, n as isize));
    let outside = input.ones_like().pad(&amounts).eq(0.0);
    let padded = input.pad(&amounts).masked_fill(&outside, f64::NEG_INFINITY);
    let columns = padded.im2col(window);
    let s = columns.shape();
    let taps = columns.reshape([s[0], s[1], s[2] * s[3], s[4], s[5]]);
    (1..s[2] * s[3]).fold(taps.select(2, 0), |best, tap| {
        let next = taps.select(2, tap);
        next.gt(&best).if_else(&next, best)
    })
}
