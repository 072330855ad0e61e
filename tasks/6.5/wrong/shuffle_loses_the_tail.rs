//! Mistake: shuffles the whole elements, and drops the bytes after them
//! Message: the tail is lost

pub fn shuffle(bytes: &[u8], width: usize) -> Vec<u8> {
    (0..width)
        .flat_map(|place| bytes.chunks_exact(width).map(move |element| element[place]))
        .collect()
}
