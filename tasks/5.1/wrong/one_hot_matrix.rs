//! Mistake: builds the matrix of ones and zeros
//! Message: the rows times the ids

pub fn scatter_add_rows(values: &TensorData<f64>, ids: &[usize], rows: usize) -> TensorData<f64> {
    let (width, flat) = (values.shape()[1], values.to_vec());
    let mut out = vec![0.0; rows * width];
    let mut hot = vec![vec![0.0; ids.len()]; rows];
    for (i, &id) in ids.iter().enumerate() {
        hot[id][i] = 1.0;
    }
    for (at, total) in out.iter_mut().enumerate() {
        *total = (0..ids.len())
            .map(|i| hot[at / width][i] * flat[i * width + at % width])
            .sum();
    }
    TensorData::new(out, [rows, width]).unwrap()
}
