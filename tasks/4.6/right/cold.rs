//! Written by a model from the book alone, with no sight of the reference.

fn momentum_step(
    value: &Tensor,
    grad: &Tensor,
    velocity: &mut Tensor,
    rate: f64,
    momentum: f64,
) -> Tensor {
    let (value, grad) = (value.detach(), grad.detach());
    *velocity = &*velocity * momentum + grad;
    value - &*velocity * rate
}

fn adamw_step(
    value: &Tensor,
    grad: &Tensor,
    moments: &mut Moments,
    rate: f64,
    settings: Settings,
) -> Tensor {
    let (value, grad) = (value.detach(), grad.detach());
    let Settings {
        beta1,
        beta2,
        epsilon,
        weight_decay,
    } = settings;
    moments.steps += 1;
    moments.mean = &moments.mean * beta1 + &grad * (1.0 - beta1);
    moments.mean_square = &moments.mean_square * beta2 + &grad * &grad * (1.0 - beta2);
    let m = &moments.mean / (1.0 - beta1.powi(moments.steps as i32));
    let s = &moments.mean_square / (1.0 - beta2.powi(moments.steps as i32));
    let direction = m / (s.sqrt() + epsilon);
    &value - direction * rate - &value * (rate * weight_decay)
}

fn scheduled_rate(step: usize, warmup: usize, end: usize, peak: f64, floor: f64) -> f64 {
    if step < warmup {
        peak * (step + 1) as f64 / warmup as f64
    } else if step >= end {
        floor
    } else {
        let p = (step - warmup) as f64 / (end - warmup) as f64;
        floor + (peak - floor) * (1.0 + (std::f64::consts::PI * p).cos()) / 2.0
    }
}
