//! Mistake: leaves out the first mark
//! Message: between 0 and 1

pub fn is_sigmoid_shaped(f: Unary, x: f64) -> bool {
    is_close(f(x) + f(-x), 1.0) && f(x + 1.0) > f(x)
}
