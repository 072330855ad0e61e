//! Mistake: returns the rows with no history
//! Message: needs a rule for `table`

pub fn lookup(table: &Tensor, ids: &[usize]) -> Tensor {
    tensor_like(gather_rows(&table.to_data(), ids), table)
}
