//! Mistake: ends the table at the largest id
//! Message: has `rows` rows

pub fn scatter_add_rows(values: &TensorData<f64>, ids: &[usize], rows: usize) -> TensorData<f64> {
    let (width, flat) = (values.shape()[1], values.to_vec());
    let rows = ids.iter().max().map_or(rows, |id| id + 1);
    let mut out = vec![0.0; rows * width];
    for i in 0..ids.len() {
        for c in 0..width {
            out[ids[i] * width + c] += flat[i * width + c];
        }
    }
    TensorData::new(out, [rows, width]).unwrap()
}
