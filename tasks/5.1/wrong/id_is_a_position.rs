//! Mistake: forgets that a row is `width` long
//! Message: a row is `width` elements long

pub fn gather_rows(table: &TensorData<f64>, ids: &[usize]) -> TensorData<f64> {
    let (width, flat) = (table.shape()[1], table.to_vec());
    let mut out = Vec::new();
    for &id in ids {
        out.extend_from_slice(&flat[id..id + width]);
    }
    TensorData::new(out, [ids.len(), width]).unwrap()
}
