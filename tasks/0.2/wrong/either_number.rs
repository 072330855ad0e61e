//! Mistake: accepts the smaller number too
//! Message: larger than the result

pub fn is_maximum(max: Binary, x: f64, y: f64) -> bool {
    max(x, y) == x || max(x, y) == y
}
