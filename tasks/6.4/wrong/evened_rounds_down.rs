//! Mistake: rounds the share down, which adds a chunk
//! Message: share its length among them, rounding up

pub fn evened(shape: &[usize], chunk_shape: &[usize]) -> Vec<usize> {
    let counts = super::chunk_counts(shape, chunk_shape);
    let share = |(&length, count): (&usize, usize)| match count {
        0 => 1,
        _ => length / count,
    };
    shape.iter().zip(counts).map(share).collect()
}
