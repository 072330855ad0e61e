//! Each vectorised function is as accurate as the manual says.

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
        let is_same = got == exact as f32 || got.is_nan() && exact.is_nan();
        if !is_same && error.total_cmp(&worst).is_gt() {
            (worst, place) = (error, x);
        }
    }
    assert!(worst <= most, "it is out by {worst} ulps at {place}");
}

fn sigmoid(x: f64) -> f64 {
    x.min(0.0).exp() / (1.0 + (-x.abs()).exp())
}

const GAIN: f64 = 1.595_769_121_605_730_7;

fn gate(x: f64) -> f64 {
    GAIN * (x + 0.044715 * x.powi(3))
}

type Pair = (fn(&Tensor) -> Tensor, fn(f64) -> f64);

/// Each function's bound in f32, which holds in f64 too, with one more for the standard library's own error.
const FUNCTIONS: [(f64, Pair); 11] = [
    (1.5, (Tensor::exp, f64::exp)),
    (1.5, (Tensor::log, f64::ln)),
    (2.0, (Tensor::log1p, f64::ln_1p)),
    (2.5, (Tensor::expm1, f64::exp_m1)),
    (2.0, (Tensor::tanh, f64::tanh)),
    (2.0, (Tensor::erf, libm::erf)),
    (2.0, (Tensor::sin, f64::sin)),
    (2.0, (Tensor::cos, f64::cos)),
    (4.0, (Tensor::tan, f64::tan)),
    (3.0, (Tensor::atan, f64::atan)),
    (3.0, (Tensor::sigmoid, sigmoid)),
];

#[test]
fn functions_of_f32() {
    let inputs = inputs();
    for (most, (got, exact)) in FUNCTIONS {
        within(most, 0.0, &inputs, got, exact);
    }
    within(1.0, 0.0, &inputs, |x| x.pow(1.75), |x| x.powf(1.75));
    within(1.0, 0.0, &inputs, |x| x.pow(-7), |x| x.powi(-7));
}

#[test]
fn functions_of_f64() {
    let everywhere = (0..500_000).map(|i| f64::from_bits(u64::MAX / 500_009 * i));
    let inputs =
        Vec::from_iter(everywhere.chain((-250_000..250_000).map(|i| f64::from(i) * 1.3e-4)));
    let x = Tensor::from_vec(inputs.clone(), inputs.len());
    for (number, (most, (got, exact))) in FUNCTIONS.into_iter().enumerate() {
        for (&x, got) in inputs.iter().zip(got(&x).to_vec::<f64>()) {
            let exact = exact(x);
            let gap = exact.abs().next_up() - exact.abs();
            let is_same = got == exact || got.is_nan() && exact.is_nan();
            assert!(
                is_same || (got - exact).abs() <= (most + 1.0) * gap,
                "function {number} of {x} is {got}, not {exact}"
            );
        }
    }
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
