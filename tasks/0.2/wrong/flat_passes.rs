//! Mistake: accepts a curve that is level
//! Message: strictly greater

pub fn is_sigmoid_shaped(f: Unary, x: f64) -> bool {
    f(x) >= 0.0 && f(x) <= 1.0 && is_close(f(x) + f(-x), 1.0) && f(x + 1.0) >= f(x)
}
