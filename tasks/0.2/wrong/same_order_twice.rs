//! Mistake: compares a result with itself
//! Message: both orders

pub fn commutes(op: Binary, x: f64, y: f64) -> bool {
    is_close(op(x, y), op(x, y))
}
