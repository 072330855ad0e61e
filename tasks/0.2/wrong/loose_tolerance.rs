//! Mistake: leaves room for real errors
//! Message: compare with `is_close`

pub fn commutes(op: Binary, x: f64, y: f64) -> bool {
    (op(x, y) - op(y, x)).abs() < 0.01
}
