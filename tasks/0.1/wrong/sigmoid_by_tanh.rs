//! Mistake: uses the hyperbolic tangent, which rounds to -1 and leaves 0 at x = -40
//! Message: a tiny result is lost

pub fn sigmoid(x: f64) -> f64 {
    0.5 + 0.5 * (0.5 * x).tanh()
}
