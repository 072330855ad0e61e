//! Mistake: picks the form that overflows on each side
//! Message: infinity divided by infinity

pub fn sigmoid(x: f64) -> f64 {
    if x < 0.0 {
        1.0 / (1.0 + (-x).exp())
    } else {
        x.exp() / (1.0 + x.exp())
    }
}
