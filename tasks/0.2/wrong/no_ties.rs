//! Mistake: needs one number to be strictly larger
//! Message: may be equal

pub fn is_maximum(max: Binary, x: f64, y: f64) -> bool {
    (max(x, y) == x && x > y) || (max(x, y) == y && y > x)
}
