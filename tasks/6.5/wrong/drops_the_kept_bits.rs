//! Mistake: clears `kept` bits, where it should leave that many
//! Message: bits that stay

pub fn truncate(x: f32, kept: u32) -> f32 {
    if x.is_nan() || kept >= 23 {
        return x;
    }
    f32::from_bits(x.to_bits() >> kept << kept)
}
