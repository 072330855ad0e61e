//! Mistake: leaves the padding out of the count
//! Message: padding counts too

fn average_pool(input: &Tensor, window: Window, padding: [usize; 2]) -> Tensor {
    let [rows, columns] = padding.map(|amount| (amount as isize, amount as isize));
    let totals = |x: &Tensor| x.pad(&[columns, rows]).im2col(window).sum([2, 3]);
    totals(input) / totals(&input.ones_like())
}
