//! Mistake: sorts the strides, as if they always fell from first to last
//! Message: its own stride

pub fn index_to_position(index: &[usize], strides: &[usize]) -> usize {
    let mut falling = strides.to_vec();
    falling.sort_by(|a, b| b.cmp(a));
    index
        .iter()
        .zip(falling)
        .map(|(i, stride)| i * stride)
        .sum()
}
