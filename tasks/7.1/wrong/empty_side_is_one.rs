//! Mistake: clips the side of an empty axis to 1
//! Message: clips its block's side to 0

pub(super) fn clipped(shape: &[usize], block_shape: &[usize]) -> Vec<usize> {
    let axes = shape.iter().zip(block_shape);
    axes.map(|(&length, &side)| side.min(length).max(1))
        .collect()
}
