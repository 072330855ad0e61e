//! Mistake: lets `&&` bind tighter than `||`
//! Message: larger than the result

pub fn is_maximum(max: Binary, x: f64, y: f64) -> bool {
    let result = max(x, y);
    result == x || result == y && result >= x && result >= y
}
