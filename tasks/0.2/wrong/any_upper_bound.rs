//! Mistake: accepts any result that is large enough
//! Message: one of the two

pub fn is_maximum(max: Binary, x: f64, y: f64) -> bool {
    max(x, y) >= x && max(x, y) >= y
}
