//! Mistake: rounds up in floating point
//! Message: too few digits

pub fn chunk_counts(shape: &[usize], chunk_shape: &[usize]) -> Vec<usize> {
    let axes = shape.iter().zip(chunk_shape);
    axes.map(|(&length, &step)| (length as f64 / step as f64).ceil() as usize)
        .collect()
}
