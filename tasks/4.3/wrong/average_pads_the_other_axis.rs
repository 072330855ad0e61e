//! Mistake: gives `pad` the rows first
//! Message: takes the last axis first

fn average_pool(input: &Tensor, window: Window, padding: [usize; 2]) -> Tensor {
    let [rows, columns] = padding.map(|amount| (amount as isize, amount as isize));
    input.pad(&[rows, columns]).im2col(window).mean([2, 3])
}
