//! Mistake: takes ln 2 as one f32
//! Message: ln 2 in one f32

fn split(x: f32) -> (i32, f32) {
    let raised = x * LOG2_E + ROUNDER;
    let whole = raised - ROUNDER;
    let n = raised.to_bits().wrapping_sub(ROUNDER.to_bits());
    (n.cast_signed(), x - whole * std::f32::consts::LN_2)
}
