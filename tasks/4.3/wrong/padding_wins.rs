//! Mistake: pads with zeros
//! Message: padding wins the maximum

fn max_pool(input: &Tensor, window: Window, padding: [usize; 2]) -> Tensor {
    let amounts = [padding[1], padding[0]].map(|n| (n as isize, n as isize));
    let padded = input.pad(&amounts);
    let columns = padded.im2col(window);
    let s = columns.shape();
    let taps = columns.reshape([s[0], s[1], s[2] * s[3], s[4], s[5]]);
    taps.gather(2, &taps.argmax(2).unsqueeze(2)).squeeze(2)
}
