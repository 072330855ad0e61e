//! Mistake: divides by a number that may be 0
//! Message: may be 0

pub fn scales_with_d_out(back: Binary, x: f64, d_out: f64) -> bool {
    is_close(back(x, d_out) / d_out, back(x, 1.0))
}
