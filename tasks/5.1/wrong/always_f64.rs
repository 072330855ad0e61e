//! Mistake: returns the kernel's own type
//! Message: see `tensor_like`

pub fn lookup(table: &Tensor, ids: &[usize]) -> Tensor {
    let value = Tensor::from(gather_rows(&table.to_data(), ids));
    let (owned, rows) = (ids.to_vec(), table.shape()[0]);
    Operation::new("lookup", value)
        .rule(table, move |grad| deposit(grad, &owned, rows))
        .finish()
}
