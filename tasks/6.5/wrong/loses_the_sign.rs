//! Mistake: leaves the sign out of the mask
//! Message: the sign has changed

pub fn truncate(x: f32, kept: u32) -> f32 {
    if x.is_nan() {
        return x;
    }
    let dropped = 23 - kept.min(23);
    f32::from_bits(x.to_bits() & (0x7fff_ffff >> dropped << dropped))
}
