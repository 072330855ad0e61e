//! Mistake: adds a chunk even where the axis divides exactly
//! Message: needs no extra chunk

pub fn chunk_counts(shape: &[usize], chunk_shape: &[usize]) -> Vec<usize> {
    let axes = shape.iter().zip(chunk_shape);
    axes.map(|(&length, &step)| length / step.max(1) + 1)
        .collect()
}
