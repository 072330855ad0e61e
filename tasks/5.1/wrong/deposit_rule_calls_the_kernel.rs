//! Mistake: stops at the second derivative
//! Message: a rule that calls a kernel

pub fn deposit(values: &Tensor, ids: &[usize], rows: usize) -> Tensor {
    let value = tensor_like(scatter_add_rows(&values.to_data(), ids, rows), values);
    let owned = ids.to_vec();
    Operation::new("deposit", value)
        .rule(values, move |grad| {
            tensor_like(gather_rows(&grad.to_data(), &owned), grad)
        })
        .finish()
}
