//! Mistake: takes no root
//! Message: the divisor is the square root

pub fn normalize_channels(
    input: &Tensor,
    mean: &Tensor,
    variance: &Tensor,
    weight: &Tensor,
    bias: &Tensor,
    epsilon: f64,
) -> Tensor {
    let mut shape = vec![1; input.dims() - 1];
    shape[0] = mean.size();
    let [mean, variance, weight, bias] = [mean, variance, weight, bias].map(|x| x.reshape(&shape));
    (input - mean) / (variance + epsilon) * weight + bias
}
