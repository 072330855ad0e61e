//! Mistake: looks for a NaN by comparing with the usual one
//! Message: becomes an infinity

pub fn truncate(x: f32, kept: u32) -> f32 {
    if x.to_bits() == f32::NAN.to_bits() {
        return x;
    }
    let dropped = 23 - kept.min(23);
    f32::from_bits(x.to_bits() >> dropped << dropped)
}
