//! Mistake: gives the last chunk its full length
//! Message: stops where the array does

pub fn chunk_region(shape: &[usize], chunk_shape: &[usize], chunk: &[usize]) -> Vec<Range<usize>> {
    let covered = |axis: usize| {
        let start = chunk[axis] * chunk_shape[axis];
        start..start + chunk_shape[axis]
    };
    (0..shape.len()).map(covered).collect()
}
