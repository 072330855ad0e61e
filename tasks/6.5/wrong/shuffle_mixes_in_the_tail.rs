//! Mistake: treats the tail as one more element
//! Message: only whole elements move

pub fn shuffle(bytes: &[u8], width: usize) -> Vec<u8> {
    (0..width)
        .flat_map(|place| bytes.iter().copied().skip(place).step_by(width))
        .collect()
}
