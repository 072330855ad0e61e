//! Mistake: rounds toward zero
//! Message: not toward zero

fn split(x: f32) -> (i32, f32) {
    let n = (x * LOG2_E) as i32;
    (n, (x - n as f32 * LN_2_HIGH) - n as f32 * LN_2_LOW)
}
