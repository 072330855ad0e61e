//! Mistake: counts the uses of each row
//! Message: rows of the upstream gradient

pub fn lookup(table: &Tensor, ids: &[usize]) -> Tensor {
    let value = tensor_like(gather_rows(&table.to_data(), ids), table);
    let (owned, rows) = (ids.to_vec(), table.shape()[0]);
    Operation::new("lookup", value)
        .rule(table, move |grad| deposit(&grad.ones_like(), &owned, rows))
        .finish()
}
