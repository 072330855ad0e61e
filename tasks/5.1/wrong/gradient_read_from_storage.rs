//! Mistake: takes a gradient to be contiguous
//! Message: not in row-major order in a view

pub fn scatter_add_rows(values: &TensorData<f64>, ids: &[usize], rows: usize) -> TensorData<f64> {
    let (width, flat) = (values.shape()[1], values.storage());
    let mut out = vec![0.0; rows * width];
    for i in 0..ids.len() {
        for c in 0..width {
            out[ids[i] * width + c] += flat[i * width + c];
        }
    }
    TensorData::new(out, [rows, width]).unwrap()
}
