//! Mistake: hides an id that has no row
//! Message: clamped or wrapped

pub fn gather_rows(table: &TensorData<f64>, ids: &[usize]) -> TensorData<f64> {
    let (width, flat) = (table.shape()[1], table.to_vec());
    let mut out = Vec::new();
    for id in ids.iter().map(|id| id % table.shape()[0]) {
        out.extend_from_slice(&flat[id * width..(id + 1) * width]);
    }
    TensorData::new(out, [ids.len(), width]).unwrap()
}
