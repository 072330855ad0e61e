//! Mistake: finds the best of each column, and then the best column
//! Message: column-major

fn max_pool(input: &Tensor, window: Window, padding: [usize; 2]) -> Tensor {
    let amounts = [padding[1], padding[0]].map(|n| (n as isize, n as isize));
    let outside = input.ones_like().pad(&amounts).eq(0.0);
    let padded = input.pad(&amounts).masked_fill(&outside, f64::NEG_INFINITY);
    let columns = padded.im2col(window);
    let taps = columns
        .gather(2, &columns.argmax(2).unsqueeze(2))
        .squeeze(2);
    taps.gather(2, &taps.argmax(2).unsqueeze(2)).squeeze(2)
}
