//! Mistake: has no second derivative
//! Message: a rule that calls a kernel

pub fn lookup(table: &Tensor, ids: &[usize]) -> Tensor {
    let value = tensor_like(gather_rows(&table.to_data(), ids), table);
    let (owned, rows) = (ids.to_vec(), table.shape()[0]);
    Operation::new("lookup", value)
        .rule(table, move |grad| {
            tensor_like(scatter_add_rows(&grad.to_data(), &owned, rows), grad)
        })
        .finish()
}
