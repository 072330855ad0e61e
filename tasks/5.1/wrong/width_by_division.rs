//! Mistake: divides the size by the rows
//! Message: a size may be 0

pub fn gather_rows(table: &TensorData<f64>, ids: &[usize]) -> TensorData<f64> {
    let (width, flat) = (table.size() / table.shape()[0], table.to_vec());
    let mut out = Vec::new();
    for &id in ids {
        out.extend_from_slice(&flat[id * width..(id + 1) * width]);
    }
    TensorData::new(out, [ids.len(), width]).unwrap()
}
