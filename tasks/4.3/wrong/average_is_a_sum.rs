//! Mistake: never divides
//! Message: sum, not its mean

fn average_pool(input: &Tensor, window: Window, padding: [usize; 2]) -> Tensor {
    let [rows, columns] = padding.map(|amount| (amount as isize, amount as isize));
    input.pad(&[columns, rows]).im2col(window).sum([2, 3])
}
