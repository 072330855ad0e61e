//! Mistake: leaves no room for rounding
//! Message: not with `==`

pub fn is_sigmoid_shaped(f: Unary, x: f64) -> bool {
    f(x) >= 0.0 && f(x) <= 1.0 && f(x) + f(-x) == 1.0 && f(x + 1.0) > f(x)
}
