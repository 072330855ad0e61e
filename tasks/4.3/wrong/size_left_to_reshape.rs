//! Mistake: asks `reshape` to work out a size, which it cannot for an empty batch
//! Message: the batch may be empty

fn max_pool(input: &Tensor, window: Window, padding: [usize; 2]) -> Tensor {
    let amounts = [padding[1], padding[0]].map(|n| (n as isize, n as isize));
    let outside = input.ones_like().pad(&amounts).eq(0.0);
    let padded = input.pad(&amounts).masked_fill(&outside, f64::NEG_INFINITY);
    let columns = padded.im2col(window);
    let s = columns.shape();
    let [b, c, down, across] = [0, 1, 4, 5].map(|axis| s[axis] as isize);
    let taps = columns.reshape([b, c, -1, down, across]);
    taps.gather(2, &taps.argmax(2).unsqueeze(2)).squeeze(2)
}
