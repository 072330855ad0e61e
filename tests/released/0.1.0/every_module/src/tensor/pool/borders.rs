use super::super::Tensor;

pub(super) fn with_zeros(input: &Tensor, padding: [usize; 2]) -> Tensor {
    let [rows, columns] = padding.map(|amount| (amount as isize, amount as isize));
    input.pad(&[columns, rows])
}
