//! Mistake: subtracts `kept` from 23 unchecked
//! Message: 23 or far more

pub fn truncate(x: f32, kept: u32) -> f32 {
    if x.is_nan() {
        return x;
    }
    let dropped = 23 - kept;
    f32::from_bits(x.to_bits() >> dropped << dropped)
}
