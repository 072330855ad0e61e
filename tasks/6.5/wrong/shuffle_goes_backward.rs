//! Mistake: exchanges the two positions
//! Message: the other direction

pub fn shuffle(bytes: &[u8], width: usize) -> Vec<u8> {
    let (count, mut out) = (bytes.len() / width, bytes.to_vec());
    for i in 0..count * width {
        out[i] = bytes[i % width * count + i / width];
    }
    out
}
