//! Mistake: leaves 0 and 1 out of the range
//! Message: 0 and 1 are in range

pub fn is_sigmoid_shaped(f: Unary, x: f64) -> bool {
    f(x) > 0.0 && f(x) < 1.0 && is_close(f(x) + f(-x), 1.0) && f(x + 1.0) > f(x)
}
