//! Written by a model from the book alone, with no sight of the reference.

fn relu(x: f64) -> f64 {
    x.max(0.0)
}

fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

fn exp_back(x: f64, d_out: f64) -> f64 {
    x.exp() * d_out
}

fn sigmoid_back(x: f64, d_out: f64) -> f64 {
    let s = sigmoid(x);
    s * (1.0 - s) * d_out
}
