//! Mistake: takes whatever is not far to be near
//! Message: false for NaN

pub fn commutes(op: Binary, x: f64, y: f64) -> bool {
    if (op(x, y) - op(y, x)).abs() > 1e-6 {
        return false;
    }
    true
}
