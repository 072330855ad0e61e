//! Works under `no_grad`, folds the corrections into numbers, and squares a cosine.

pub fn momentum_step(
    value: &Tensor,
    grad: &Tensor,
    velocity: &mut Tensor,
    rate: f64,
    momentum: f64,
) -> Tensor {
    crate::tensor::no_grad(|| {
        *velocity = grad + momentum * velocity.clone();
        value - rate * velocity.clone()
    })
}

pub fn adamw_step(
    value: &Tensor,
    grad: &Tensor,
    moments: &mut Moments,
    rate: f64,
    settings: Settings,
) -> Tensor {
    crate::tensor::no_grad(|| {
        let Moments {
            mean,
            mean_square,
            steps,
        } = moments;
        *steps += 1;
        *mean = &*mean + (grad - &*mean) * (1.0 - settings.beta1);
        *mean_square = &*mean_square + (grad.pow(2.0) - &*mean_square) * (1.0 - settings.beta2);
        let [first, second] =
            [settings.beta1, settings.beta2].map(|beta| 1.0 - beta.powi(*steps as i32));
        let divisor = mean_square.sqrt() / second.sqrt() + settings.epsilon;
        value - value * (rate * settings.weight_decay) - &*mean * (rate / first) / divisor
    })
}

pub fn scheduled_rate(step: usize, warmup: usize, end: usize, peak: f64, floor: f64) -> f64 {
    let [step, warmup, end] = [step, warmup, end].map(|count| count as f64);
    if step >= end {
        return floor;
    }
    if step < warmup {
        return (step + 1.0) * (peak / warmup);
    }
    let height = (std::f64::consts::FRAC_PI_2 * (step - warmup) / (end - warmup))
        .cos()
        .powi(2);
    peak * height + floor * (1.0 - height)
}
