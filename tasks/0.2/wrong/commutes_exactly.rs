//! Mistake: leaves no room for rounding
//! Message: not with `==`

pub fn commutes(op: Binary, x: f64, y: f64) -> bool {
    op(x, y) == op(y, x)
}
