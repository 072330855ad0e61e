//! The elementwise formulas that need more than vectorising the plain ones.
//!
//! Those are the primitives that call the standard library, and each [`Formula`], which would
//! otherwise be several passes. All are written once for f32 and f64.

use std::f64::consts::TAU;
use std::hint::select_unpredictable as pick;

use super::elementwise::{map, map_or, map_within, zip, zip_or, zip3};
use super::math::{self, exp, gated_slope, gelu_gate, sigmoid};
use super::real::Real;
use super::trigonometry::{atan2, sin_cos};
use crate::tensor_data::TensorData;
use crate::tensor_ops::formulas::Arithmetic;
use crate::tensor_ops::{BinaryOp, Formula, UnaryOp};

/// A closure that is sure to be compiled into the loop that calls it, and so to be vectorised.
macro_rules! inline {
    (|$($x:ident),*| $body:expr) => {
        std::convert::identity(#[inline(always)] move |$($x: T),*| $body)
    };
}

/// `None` if the plain formula vectorises as it is.
pub fn unary<T: Real>(op: UnaryOp, x: &TensorData<T>) -> Option<TensorData<T>> {
    Some(match op {
        UnaryOp::Exp => map_within(
            x,
            T::by_type(86.0, 707.0),
            inline!(|x| math::moderate_exp(x)),
            inline!(|x| exp(x)),
        ),
        UnaryOp::Log => map(x, inline!(|x| math::log(x))),
        UnaryOp::Tanh => map(x, inline!(|x| math::tanh(x))),
        UnaryOp::Sigmoid => map(x, inline!(|x| sigmoid(x))),
        UnaryOp::LogSigmoid => map(x, inline!(|x| math::log_sigmoid(x))),
        UnaryOp::Erf => map(x, inline!(|x| math::erf(x))),
        UnaryOp::Sin => map_or(x, inline!(|x| sin_cos(x).0), T::sin),
        UnaryOp::Cos => map_or(x, inline!(|x| sin_cos(x).1), T::cos),
        _ => return None,
    })
}

/// `None` if the plain formula is as good.
pub fn binary<T: Real + Arithmetic>(
    op: BinaryOp,
    x: &TensorData<T>,
    y: &TensorData<T>,
) -> Option<TensorData<T>> {
    Some(match op {
        BinaryOp::Atan2 => zip_or(x, y, inline!(|y, x| atan2(y, x)), T::atan2),
        BinaryOp::Remainder => zip_or(x, y, inline!(|x, y| math::remainder(x, y)), T::remainder),
        // It works in f64, which leaves f64 itself no digits to spare.
        BinaryOp::Pow if const { size_of::<T>() == 4 } => {
            let power = inline!(|x, y| T::of(math::power(x.cast(), y.cast()).into()));
            zip_or(x, y, power, T::powf)
        }
        _ => return None,
    })
}

/// `formula` of `inputs`.
pub fn value<T: Real>(formula: Formula, inputs: &[&TensorData<T>]) -> Option<TensorData<T>> {
    let (x, y) = (inputs[0], inputs[inputs.len() - 1]);
    let [a, b] = formula.numbers().map(T::of);
    Some(match formula {
        Formula::Relu | Formula::Sigmoid | Formula::Tanh => return None,
        Formula::LeakyRelu(_) => map(x, move |x| pick(x > T::zero(), x, x * a)),
        Formula::Elu(_) => map(x, inline!(|x| pick(x > T::zero(), x, math::expm1(x) * a))),
        Formula::Silu => map(x, inline!(|x| x * sigmoid(x))),
        Formula::Gelu => map(x, inline!(|x| x * math::normal_cdf(x))),
        Formula::GeluTanh => map(x, inline!(|x| x * sigmoid(gelu_gate(x).0))),
        Formula::Softplus => map(x, inline!(|x| -math::log_sigmoid(-x))),
        Formula::Clamp(..) => map(x, move |x| clamp(x, a, b)),
        Formula::Power(2) => map(x, |x| x * x),
        Formula::Power(3) => map(x, cube),
        Formula::Power(-1) => map(x, T::recip),
        Formula::Power(-2) => map(x, |x| (x * x).recip()),
        Formula::Power(_) => return None,
        Formula::Rsqrt => map(x, |x| x.sqrt().recip()),
        Formula::Log1p => map(x, inline!(|x| math::log1p(x))),
        Formula::Expm1 => map(x, inline!(|x| math::expm1(x))),
        Formula::Tan => map_or(x, inline!(|x| sin_cos(x).0 / sin_cos(x).1), T::tan),
        Formula::Sign => map(x, |x| step::<T>(x > T::zero()) - step(x < T::zero())),
        Formula::Ceil => map(x, T::ceil),
        Formula::Round => map(x, T::round_ties_even),
        Formula::SquaredError => zip(x, y, |x, y| (x - y) * (x - y)),
        Formula::Huber(_) => zip(x, y, move |x, y| {
            let slope = clamp(x - y, -a, a);
            slope * (x - y - slope * T::of(0.5))
        }),
    })
}

/// The gradient for the first of `inputs`, given `grad` for the [`value`].
pub fn gradient<T: Real>(
    formula: Formula,
    grad: &TensorData<T>,
    inputs: &[&TensorData<T>],
) -> Option<TensorData<T>> {
    let (x, y) = (inputs[0], inputs[inputs.len() - 1]);
    let [a, _] = formula.numbers().map(T::of);
    /// The gradient for a formula with this derivative.
    macro_rules! slope {
        (|$x:ident| $slope:expr) => {
            zip(grad, x, inline!(|grad, $x| grad * $slope))
        };
    }
    Some(match formula {
        Formula::Relu => zip(
            grad,
            y,
            |grad, y| if y <= T::zero() { T::zero() } else { grad },
        ),
        Formula::Sigmoid => slope!(|y| y * (T::one() - y)),
        Formula::Tanh => slope!(|y| T::one() - y * y),
        Formula::LeakyRelu(_) => slope!(|x| pick(x > T::zero(), T::one(), a)),
        Formula::Elu(_) => {
            slope!(|x| pick(x > T::zero(), T::one(), math::decay(x.min(T::zero())) * a))
        }
        Formula::Silu => slope!(|x| gated_slope(x, (x, T::one()))),
        Formula::Gelu => slope!(|x| {
            let density = math::decay(x * x * T::of(-0.5)) * T::of(TAU.sqrt().recip());
            x.mul_add(density, math::normal_cdf(x))
        }),
        Formula::GeluTanh => slope!(|x| gated_slope(x, gelu_gate(x))),
        Formula::Softplus => slope!(|x| sigmoid(x)),
        Formula::Power(2) => slope!(|x| x + x),
        Formula::Power(3) => slope!(|x| x * x * T::of(3.0)),
        Formula::Power(-1) => slope!(|x| -(x * x).recip()),
        Formula::Power(-2) => slope!(|x| T::of(-2.0) / (x * x * x)),
        Formula::Rsqrt => slope!(|x| T::of(-0.5) * cube(x.sqrt().recip())),
        Formula::SquaredError => zip3([grad, x, y], |grad, x, y| grad * (x - y) * T::of(2.0)),
        Formula::Huber(_) => zip3([grad, x, y], move |grad, x, y| grad * clamp(x - y, -a, a)),
        _ => return None,
    })
}

/// A bound that is NaN holds nothing back.
#[inline(always)]
fn clamp<T: Real>(x: T, low: T, high: T) -> T {
    let raised = if x <= low { low } else { x };
    if raised >= high { high } else { raised }
}

#[inline(always)]
fn step<T: Real>(is_on: bool) -> T {
    if is_on { T::one() } else { T::zero() }
}

#[inline(always)]
fn cube<T: Real>(x: T) -> T {
    x * x * x
}
