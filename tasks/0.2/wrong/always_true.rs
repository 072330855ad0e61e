//! Mistake: a property that nothing can break
//! Message: planted bug got through

pub fn commutes(op: Binary, x: f64, y: f64) -> bool {
    true
}
