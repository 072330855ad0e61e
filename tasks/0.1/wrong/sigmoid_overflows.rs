//! Mistake: divides one exponential by another
//! Message: infinity divided by infinity

pub fn sigmoid(x: f64) -> f64 {
    x.exp() / (1.0 + x.exp())
}
