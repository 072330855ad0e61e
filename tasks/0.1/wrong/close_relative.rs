//! Mistake: lets the tolerance grow with the numbers
//! Message: however large

pub fn is_close(x: f64, y: f64) -> bool {
    (x - y).abs() < TOLERANCE * x.abs().max(y.abs()).max(1.0)
}
