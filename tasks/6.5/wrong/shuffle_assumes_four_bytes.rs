//! Mistake: takes every element for an f32
//! Message: for any `width`

pub fn shuffle(bytes: &[u8], width: usize) -> Vec<u8> {
    let (count, mut out) = (bytes.len() / 4, bytes.to_vec());
    for i in 0..count * 4 {
        out[i % 4 * count + i / 4] = bytes[i];
    }
    out
}
