//! Mistake: tests a weaker law, that doubling `d_out` doubles the result
//! Message: the law holds here

pub fn scales_with_d_out(back: Binary, x: f64, d_out: f64) -> bool {
    is_close(back(x, 2.0 * d_out), 2.0 * back(x, d_out))
}
