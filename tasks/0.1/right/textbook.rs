//! The formulas as a textbook has them. This sigmoid passes through infinity, and is still right.

pub fn neg(x: f64) -> f64 {
    0.0 - x
}

pub fn max(x: f64, y: f64) -> f64 {
    x.max(y)
}

pub fn is_close(x: f64, y: f64) -> bool {
    x - y < TOLERANCE && y - x < TOLERANCE
}

pub fn inv(x: f64) -> f64 {
    x.recip()
}

pub fn exp(x: f64) -> f64 {
    std::f64::consts::E.powf(x)
}

pub fn log(x: f64) -> f64 {
    x.log(std::f64::consts::E)
}

pub fn relu(x: f64) -> f64 {
    max(x, 0.0)
}

pub fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + exp(-x))
}

pub fn inv_back(x: f64, d_out: f64) -> f64 {
    -x.powi(-2) * d_out
}

pub fn exp_back(x: f64, d_out: f64) -> f64 {
    mul(x.exp(), d_out)
}

pub fn log_back(x: f64, d_out: f64) -> f64 {
    inv(x) * d_out
}

pub fn relu_back(x: f64, d_out: f64) -> f64 {
    let slope = if x <= 0.0 { 0.0 } else { 1.0 };
    slope * d_out
}

pub fn sigmoid_back(x: f64, d_out: f64) -> f64 {
    let s = sigmoid(x);
    s * (1.0 - s) * d_out
}
