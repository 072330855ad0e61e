//! Mistake: assumes that the windows tile the image
//! Message: a reshape cannot find them

fn average_pool(input: &Tensor, window: Window, padding: [usize; 2]) -> Tensor {
    let [rows, columns] = padding.map(|amount| (amount as isize, amount as isize));
    let padded = input.pad(&[columns, rows]);
    let (s, [high, wide]) = (padded.shape(), window.size);
    padded
        .reshape([s[0], s[1], s[2] / high, high, s[3] / wide, wide])
        .mean([3, 5])
}
