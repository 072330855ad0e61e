//! Mistake: reduces the places, and keeps the taps
//! Message: over both axes of taps

fn average_pool(input: &Tensor, window: Window, padding: [usize; 2]) -> Tensor {
    let [rows, columns] = padding.map(|amount| (amount as isize, amount as isize));
    input.pad(&[columns, rows]).im2col(window).mean([4, 5])
}
