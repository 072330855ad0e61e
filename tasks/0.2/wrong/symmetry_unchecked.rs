//! Mistake: leaves out the second mark
//! Message: add up to 1

pub fn is_sigmoid_shaped(f: Unary, x: f64) -> bool {
    f(x) >= 0.0 && f(x) <= 1.0 && f(x + 1.0) > f(x)
}
