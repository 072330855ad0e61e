//! Mistake: leaves the lining up to broadcasting
//! Message: lines shapes up at the right

pub fn normalize_channels(
    input: &Tensor,
    mean: &Tensor,
    variance: &Tensor,
    weight: &Tensor,
    bias: &Tensor,
    epsilon: f64,
) -> Tensor {
    (input - mean) / (variance + epsilon).sqrt() * weight + bias
}
