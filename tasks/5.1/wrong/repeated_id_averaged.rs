//! Mistake: shares a row out among its uses
//! Message: should be summed

pub fn scatter_add_rows(values: &TensorData<f64>, ids: &[usize], rows: usize) -> TensorData<f64> {
    let (width, flat) = (values.shape()[1], values.to_vec());
    let mut out = vec![0.0; rows * width];
    for i in 0..ids.len() {
        for c in 0..width {
            out[ids[i] * width + c] +=
                flat[i * width + c] / ids.iter().filter(|&&id| id == ids[i]).count() as f64;
        }
    }
    TensorData::new(out, [rows, width]).unwrap()
}
