//! Mistake: compares the two sizes, so 1 is close to -1
//! Message: distance between

pub fn is_close(x: f64, y: f64) -> bool {
    (x.abs() - y.abs()).abs() < TOLERANCE
}
