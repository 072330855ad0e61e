//! Mistake: starts from zeros, and never fills in the tail
//! Message: stay at the end

pub fn unshuffle(shuffled: &[u8], width: usize) -> Vec<u8> {
    let (count, mut out) = (shuffled.len() / width, vec![0; shuffled.len()]);
    for i in 0..count * width {
        out[i] = shuffled[i % width * count + i / width];
    }
    out
}
