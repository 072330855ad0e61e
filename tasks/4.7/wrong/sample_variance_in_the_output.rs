//! Mistake: uses one variance for both purposes
//! Message: for the running value alone

impl BatchNorm {
    fn normalize(&self, input: &Tensor, mode: Mode) -> Tensor {
        let (mut mean, mut variance) = (self.running_mean.value(), self.running_var.value());
        if mode == Mode::Train {
            let (n, share) = ((input.size() / input.shape()[1]) as f64, self.momentum);
            let own = channel_moments(input);
            self.running_mean.set(&mean + (&own.0 - &mean) * share);
            self.running_var
                .set(&variance + (&own.1 * (n / (n - 1.0)) - &variance) * share);
            (mean, variance) = (own.0, own.1 * (n / (n - 1.0)));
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
