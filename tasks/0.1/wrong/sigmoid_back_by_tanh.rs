//! Mistake: takes the slope from the hyperbolic tangent, which leaves 0 at x = -40
//! Message: a tiny slope is lost

pub fn sigmoid_back(x: f64, d_out: f64) -> f64 {
    0.25 * (1.0 - (0.5 * x).tanh().powi(2)) * d_out
}
