//! Mistake: ignores strides and offset
//! Message: not in row-major order in a view

pub fn gather_rows(table: &TensorData<f64>, ids: &[usize]) -> TensorData<f64> {
    let (width, flat) = (table.shape()[1], table.storage());
    let mut out = Vec::new();
    for &id in ids {
        out.extend_from_slice(&flat[id * width..(id + 1) * width]);
    }
    TensorData::new(out, [ids.len(), width]).unwrap()
}
