//! Mistake: gives the result its width first
//! Message: the result is transposed

fn average_pool(input: &Tensor, window: Window, padding: [usize; 2]) -> Tensor {
    let [rows, columns] = padding.map(|amount| (amount as isize, amount as isize));
    input
        .pad(&[columns, rows])
        .im2col(window)
        .mean([2, 3])
        .transpose(2, 3)
}
