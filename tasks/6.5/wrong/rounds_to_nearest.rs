//! Mistake: rounds to the nearest value that has so few bits
//! Message: do not round

pub fn truncate(x: f32, kept: u32) -> f32 {
    if x.is_nan() || kept >= 23 {
        return x;
    }
    let dropped = 23 - kept;
    f32::from_bits((x.to_bits() + (1 << (dropped - 1))) >> dropped << dropped)
}
