//! Written by a model from the book alone, with no sight of the reference.

fn shuffle(bytes: &[u8], width: usize) -> Vec<u8> {
    let count = bytes.len() / width;
    let mut out = bytes.to_vec();
    for i in 0..count {
        for b in 0..width {
            out[b * count + i] = bytes[i * width + b];
        }
    }
    out
}

fn unshuffle(shuffled: &[u8], width: usize) -> Vec<u8> {
    let count = shuffled.len() / width;
    let mut out = shuffled.to_vec();
    for b in 0..width {
        for i in 0..count {
            out[i * width + b] = shuffled[b * count + i];
        }
    }
    out
}

fn truncate(x: f32, kept: u32) -> f32 {
    if x.is_nan() {
        return x;
    }
    f32::from_bits(x.to_bits() & (u32::MAX << MANTISSA_BITS.saturating_sub(kept)))
}
