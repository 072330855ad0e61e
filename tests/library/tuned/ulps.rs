//! Each vectorised function is as accurate as `tensor_ops/tuned/math.rs` says.

use matchstick::prelude::*;

/// About two million finite floats of every size, and a million more where the functions bend.
fn inputs() -> Vec<f32> {
    let everywhere = (0..u32::MAX)
        .step_by(2053)
        .map(f32::from_bits)
        .filter(|x| x.is_finite());
    let near = (-500_000..500_000).map(|i| i as f32 * 2.1e-4);
    everywhere.chain(near).collect()
}

/// The gap between neighbouring f32 at `value`.
fn ulp(value: f64) -> f64 {
    let size = (value.abs() as f32).min(f32::MAX.next_down());
    f64::from(size.next_up() - size)
}

/// Asserts that `got` is within `most` ulps of `exact`, or of `floor` if that is larger.
#[track_caller]
fn within(
    most: f64,
    floor: f64,
    inputs: &[f32],
    got: fn(&Tensor) -> Tensor,
    exact: fn(f64) -> f64,
) {
    let results = got(&Tensor::from_vec(inputs.to_vec(), inputs.len())).to_vec::<f32>();
    let (mut worst, mut place) = (0.0, 0.0);
    for (&x, got) in inputs.iter().zip(results) {
        let exact = exact(x.into());
        let error = (f64::from(got) - exact).abs() / ulp(exact.abs().max(floor));
        if got != exact as f32 && error.total_cmp(&worst).is_gt() {
            (worst, place) = (error, x);
        }
    }
    assert!(worst <= most, "it is out by {worst} ulps at {place}");
}

fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

const GAIN: f64 = 1.595_769_121_605_730_7;

fn gate(x: f64) -> f64 {
    GAIN * (x + 0.044715 * x.powi(3))
}

#[test]
fn exp_tanh_and_sigmoid() {
    let inputs = inputs();
    within(1.5, 0.0, &inputs, Tensor::exp, f64::exp);
    within(2.0, 0.0, &inputs, Tensor::tanh, f64::tanh);
    within(3.0, 0.0, &inputs, Tensor::sigmoid, sigmoid);
}

#[test]
fn gelu() {
    let exact = |x: f64| x * 0.5 * libm::erfc(-x / std::f64::consts::SQRT_2);
    within(8.0, 1e-36, &inputs(), Tensor::gelu, exact);
}

#[test]
fn gelu_by_tanh() {
    let (mut inputs, exact) = (inputs(), |x| x * sigmoid(gate(x)));
    within(8.0, 0.1, &inputs, Tensor::gelu_tanh, exact);
    within(256.0, 1e-36, &inputs, Tensor::gelu_tanh, exact);
    inputs.retain(|&x| x > -1.0);
    within(4.0, 0.0, &inputs, Tensor::gelu_tanh, exact);
}

#[test]
fn the_slope_of_gelu_by_tanh() {
    let mut inputs = inputs();
    // Past this the square overflows, and the slope is NaN, as it is in PyTorch.
    inputs.retain(|x| x.abs() < 1e19);
    let slope = |x: &Tensor| {
        let x = x.clone().requires_grad();
        x.gelu_tanh().sum_all().backward()[&x].clone()
    };
    let exact = |x: f64| {
        let (open, shut) = (sigmoid(gate(x)), sigmoid(-gate(x)));
        open + x * open * shut * GAIN * (1.0 + 3.0 * 0.044715 * x * x)
    };
    within(4.0, 1.0, &inputs, slope, exact);
}
