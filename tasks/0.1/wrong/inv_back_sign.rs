//! Mistake: loses the minus sign
//! Message: sign is wrong

pub fn inv_back(x: f64, d_out: f64) -> f64 {
    d_out / (x * x)
}
