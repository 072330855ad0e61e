//! Moves the channels to the last axis, and goes from the sample variance to the batch's.

pub fn channel_moments(input: &Tensor) -> (Tensor, Tensor) {
    let rows = input
        .transpose(1, -1)
        .reshape([-1, input.shape()[1] as isize]);
    let n = rows.shape()[0] as f64;
    (rows.mean(0), rows.var(0) * ((n - 1.0) / n))
}

pub fn normalize_channels(
    input: &Tensor,
    mean: &Tensor,
    variance: &Tensor,
    weight: &Tensor,
    bias: &Tensor,
    epsilon: f64,
) -> Tensor {
    let standard = (input.transpose(1, -1) - mean) * (variance + epsilon).pow(-0.5);
    (standard * weight + bias).transpose(1, -1)
}

impl BatchNorm {
    fn normalize(&self, input: &Tensor, mode: Mode) -> Tensor {
        let (mut mean, mut variance) = (self.running_mean.value(), self.running_var.value());
        if mode == Mode::Train {
            let (n, share) = ((input.size() / input.shape()[1]) as f64, self.momentum);
            let own = channel_moments(input);
            self.running_mean.set(&mean + (&own.0 - &mean) * share);
            self.running_var
                .set(&variance + (&own.1 * (n / (n - 1.0)) - &variance) * share);
            (mean, variance) = own;
        }
        normalize_channels(
            input,
            &mean,
            &variance,
            &self.weight.value(),
            &self.bias.value(),
            self.epsilon,
        )
    }
}

impl Layer for ResidualBlock {
    fn forward(&self, input: &Tensor) -> Tensor {
        let half = self.bn1.forward(&self.conv1.forward(input)).relu();
        let long = self.bn2.forward(&self.conv2.forward(&half));
        let short = self
            .downsample
            .as_ref()
            .map_or(input.clone(), |layers| layers.forward(input));
        (long + short).relu()
    }
}
