//! Copies each array into row-major order once, and then works on slices.

pub fn gather_rows(table: &TensorData<f64>, ids: &[usize]) -> TensorData<f64> {
    let (width, flat) = (table.shape()[1], table.to_vec());
    let mut out = Vec::new();
    for &id in ids {
        out.extend_from_slice(&flat[id * width..(id + 1) * width]);
    }
    TensorData::new(out, [ids.len(), width]).unwrap()
}

pub fn scatter_add_rows(values: &TensorData<f64>, ids: &[usize], rows: usize) -> TensorData<f64> {
    let (width, flat) = (values.shape()[1], values.to_vec());
    let mut out = vec![0.0; rows * width];
    for i in 0..ids.len() {
        for c in 0..width {
            out[ids[i] * width + c] += flat[i * width + c];
        }
    }
    TensorData::new(out, [rows, width]).unwrap()
}
