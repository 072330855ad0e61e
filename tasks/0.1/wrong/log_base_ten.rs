//! Mistake: takes the logarithm to base 10
//! Message: another base

pub fn log(x: f64) -> f64 {
    x.log10()
}
