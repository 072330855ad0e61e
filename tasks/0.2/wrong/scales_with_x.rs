//! Mistake: treats the wrong argument as the factor
//! Message: `x` and then `d_out`

pub fn scales_with_d_out(back: Binary, x: f64, d_out: f64) -> bool {
    is_close(back(x, d_out), x * back(1.0, d_out))
}
