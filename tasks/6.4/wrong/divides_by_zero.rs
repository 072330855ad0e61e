//! Mistake: divides by the length of an empty chunk
//! Message: do not divide by that

pub fn chunk_counts(shape: &[usize], chunk_shape: &[usize]) -> Vec<usize> {
    let axes = shape.iter().zip(chunk_shape);
    axes.map(|(&length, &step)| length.div_ceil(step)).collect()
}
