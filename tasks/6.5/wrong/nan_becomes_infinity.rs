//! Mistake: masks a NaN like any other number
//! Message: becomes an infinity

pub fn truncate(x: f32, kept: u32) -> f32 {
    f32::from_bits(x.to_bits() >> 23_u32.saturating_sub(kept) << 23_u32.saturating_sub(kept))
}
