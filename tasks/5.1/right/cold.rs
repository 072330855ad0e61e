//! Written by a model from the book alone, with no sight of the reference.

fn gather_rows(table: &TensorData<f64>, ids: &[usize]) -> TensorData<f64> {
    let width = table.shape()[1];
    let mut out = Vec::new();
    for &id in ids {
        for c in 0..width {
            out.push(table.get(&[id, c]).unwrap());
        }
    }
    TensorData::new(out, [ids.len(), width]).unwrap()
}

fn scatter_add_rows(values: &TensorData<f64>, ids: &[usize], rows: usize) -> TensorData<f64> {
    let width = values.shape()[1];
    let mut out = vec![0.0; rows * width];
    for (i, &id) in ids.iter().enumerate() {
        for c in 0..width {
            out[id * width + c] += values.get(&[i, c]).unwrap();
        }
    }
    TensorData::new(out, [rows, width]).unwrap()
}

fn lookup(table: &Tensor, ids: &[usize]) -> Tensor {
    let value = tensor_like(gather_rows(&table.to_data::<f64>(), ids), table);
    let rows = table.shape()[0];
    let kept = ids.to_vec();
    Operation::new("lookup", value)
        .rule(table, move |grad| deposit(grad, &kept, rows))
        .finish()
}

fn deposit(values: &Tensor, ids: &[usize], rows: usize) -> Tensor {
    let value = tensor_like(
        scatter_add_rows(&values.to_data::<f64>(), ids, rows),
        values,
    );
    let kept = ids.to_vec();
    Operation::new("deposit", value)
        .rule(values, move |grad| lookup(grad, &kept))
        .finish()
}
