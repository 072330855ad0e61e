//! Mistake: takes every subnormal number for zero
//! Message: take the same mask

pub fn truncate(x: f32, kept: u32) -> f32 {
    if x.is_nan() {
        return x;
    }
    if x.is_subnormal() {
        return 0_f32.copysign(x);
    }
    let dropped = 23 - kept.min(23);
    f32::from_bits(x.to_bits() >> dropped << dropped)
}
