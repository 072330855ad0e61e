//! Starts from an array of zeros, and changes it with `set`.

pub fn scatter_add_rows(values: &TensorData<f64>, ids: &[usize], rows: usize) -> TensorData<f64> {
    let width = values.shape()[1];
    let mut out = TensorData::new(vec![0.0; rows * width], [rows, width]).unwrap();
    for index in values.indices() {
        let to = [ids[index[0]], index[1]];
        let total = out.get(&to).unwrap() + values.get(&index).unwrap();
        out.set(&to, total).unwrap();
    }
    out
}
