//! Mistake: counts a rise only if it is more than the tolerance
//! Message: plain comparisons

pub fn is_sigmoid_shaped(f: Unary, x: f64) -> bool {
    let rises = f(x + 1.0) > f(x) && !is_close(f(x + 1.0), f(x));
    f(x) >= 0.0 && f(x) <= 1.0 && is_close(f(x) + f(-x), 1.0) && rises
}
