//! Written by a model from the book alone, with no sight of the reference.

fn channel_moments(input: &Tensor) -> (Tensor, Tensor) {
    let axes: Vec<usize> = (0..input.dims()).filter(|&a| a != 1).collect();
    let gap = input - input.mean(keepdim(&axes));
    (input.mean(&axes), (&gap * &gap).mean(&axes))
}

fn normalize_channels(
    input: &Tensor,
    mean: &Tensor,
    variance: &Tensor,
    weight: &Tensor,
    bias: &Tensor,
    epsilon: f64,
) -> Tensor {
    let mut shape = vec![1; input.dims()];
    shape[1] = input.shape()[1];
    (input - mean.reshape(&shape)) / (variance.reshape(&shape) + epsilon).sqrt()
        * weight.reshape(&shape)
        + bias.reshape(&shape)
}

impl BatchNorm {
    fn normalize(&self, input: &Tensor, mode: Mode) -> Tensor {
        let (old_mean, old_var) = (self.running_mean.value(), self.running_var.value());
        let (weight, bias) = (self.weight.value(), self.bias.value());
        if mode == Mode::Eval {
            return normalize_channels(input, &old_mean, &old_var, &weight, &bias, self.epsilon);
        }
        let (mean, variance) = channel_moments(input);
        let n = (input.size() / input.shape()[1]) as f64;
        let sample = &variance * (n / (n - 1.0));
        self.running_mean
            .set(&old_mean + (&mean - &old_mean) * self.momentum);
        self.running_var
            .set(&old_var + (sample - &old_var) * self.momentum);
        normalize_channels(input, &mean, &variance, &weight, &bias, self.epsilon)
    }
}

impl ResidualBlock {
    fn forward(&self, input: &Tensor) -> Tensor {
        let x = self.bn1.forward(&self.conv1.forward(input)).relu();
        let x = self.bn2.forward(&self.conv2.forward(&x));
        let shortcut = match &self.downsample {
            Some(layers) => layers.forward(input),
            None => input.clone(),
        };
        (x + shortcut).relu()
    }
}
