//! Mistake: uses the quotient rule as it comes
//! Message: build the slope from `sigmoid`

pub fn sigmoid_back(x: f64, d_out: f64) -> f64 {
    d_out * (-x).exp() / (1.0 + (-x).exp()).powi(2)
}
