//! Mistake: a property that nothing can satisfy
//! Message: the law holds here

pub fn commutes(op: Binary, x: f64, y: f64) -> bool {
    false
}
