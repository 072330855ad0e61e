//! The loop of each operation.
//!
//! Each arm hands its loop a closure of its own type, so no choice is left to make for each element.
//! All are inlined into a caller that has picked the CPU's SIMD instructions.

use bytemuck::Pod;
use num_traits::Float;

use crate::tensor_ops::Element;

/// A type that an expression is computed in.
pub(super) trait Real: Element + Float + Pod + Into<f64> {}

impl Real for f32 {}
impl Real for f64 {}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum UnaryFn {
    Neg,
    Abs,
    Sqrt,
    Exp,
    Log,
    Sin,
    Cos,
    Tanh,
    Sigmoid,
    Relu,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum BinaryFn {
    Add,
    Sub,
    Mul,
    Div,
    Pow,
    Maximum,
    Minimum,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
}

/// Unlike `f32::max`, this passes a NaN on.
#[inline(always)]
pub(super) fn maximum<T: Real>(x: T, y: T) -> T {
    if x > y || x.is_nan() { x } else { y }
}

#[inline(always)]
pub(super) fn minimum<T: Real>(x: T, y: T) -> T {
    if x < y || x.is_nan() { x } else { y }
}

#[inline(always)]
pub(super) fn unary<T: Real>(op: UnaryFn, out: &mut [T], xs: &[T]) {
    match op {
        UnaryFn::Neg => map(out, xs, |x| -x),
        UnaryFn::Abs => map(out, xs, T::abs),
        UnaryFn::Sqrt => map(out, xs, T::sqrt),
        UnaryFn::Exp => map(out, xs, T::exp),
        UnaryFn::Log => map(out, xs, T::ln),
        UnaryFn::Sin => map(out, xs, T::sin),
        UnaryFn::Cos => map(out, xs, T::cos),
        UnaryFn::Tanh => map(out, xs, T::tanh),
        UnaryFn::Sigmoid => map(out, xs, |x| (T::one() + (-x).exp()).recip()),
        UnaryFn::Relu => map(out, xs, |x| maximum(x, T::zero())),
    }
}

#[inline(always)]
pub(super) fn binary<T: Real>(op: BinaryFn, out: &mut [T], operands: [&[T]; 2]) {
    let one_if = |truth| if truth { T::one() } else { T::zero() };
    match op {
        BinaryFn::Add => zip(out, operands, |x, y| x + y),
        BinaryFn::Sub => zip(out, operands, |x, y| x - y),
        BinaryFn::Mul => zip(out, operands, |x, y| x * y),
        BinaryFn::Div => zip(out, operands, |x, y| x / y),
        BinaryFn::Pow => zip(out, operands, T::powf),
        BinaryFn::Maximum => zip(out, operands, maximum),
        BinaryFn::Minimum => zip(out, operands, minimum),
        BinaryFn::Less => zip(out, operands, |x, y| one_if(x < y)),
        BinaryFn::LessOrEqual => zip(out, operands, |x, y| one_if(x <= y)),
        BinaryFn::Greater => zip(out, operands, |x, y| one_if(x > y)),
        BinaryFn::GreaterOrEqual => zip(out, operands, |x, y| one_if(x >= y)),
        BinaryFn::Equal => zip(out, operands, |x, y| one_if(x == y)),
        BinaryFn::NotEqual => zip(out, operands, |x, y| one_if(x != y)),
    }
}

#[inline(always)]
pub(super) fn if_else<T: Real>(out: &mut [T], [tests, yes, no]: [&[T]; 3]) {
    for ((out, test), (&yes, &no)) in out.iter_mut().zip(tests).zip(yes.iter().zip(no)) {
        *out = if test.is_zero() { no } else { yes };
    }
}

#[inline(always)]
pub(super) fn map<T: Copy, U>(out: &mut [U], xs: &[T], formula: impl Fn(T) -> U) {
    for (out, &x) in out.iter_mut().zip(xs) {
        *out = formula(x);
    }
}

#[inline(always)]
fn zip<T: Copy>(out: &mut [T], [xs, ys]: [&[T]; 2], formula: impl Fn(T, T) -> T) {
    for ((out, &x), &y) in out.iter_mut().zip(xs).zip(ys) {
        *out = formula(x, y);
    }
}
