//! Mistake: rounds the count down
//! Message: round up

pub fn chunk_counts(shape: &[usize], chunk_shape: &[usize]) -> Vec<usize> {
    let axes = shape.iter().zip(chunk_shape);
    axes.map(|(&length, &step)| length / step.max(1)).collect()
}
