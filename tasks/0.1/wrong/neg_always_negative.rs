//! Mistake: makes every number negative
//! Message: a negative number positive

pub fn neg(x: f64) -> f64 {
    -x.abs()
}
