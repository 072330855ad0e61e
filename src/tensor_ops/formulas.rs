//! What each primitive does to single numbers. Every backend on the CPU shares these.

use num_traits::Float;

use super::Element;
use super::dtype::Stored;
use super::host::Loops;
use crate::tensor_data::TensorData;

/// Declares a list of operations, each with the name that a profile shows.
macro_rules! operations {
    ($list:ident { $($operation:ident: $name:literal,)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum $list {
            $($operation,)*
        }

        impl $list {
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$operation => $name,)*
                }
            }
        }
    };
}

operations!(UnaryOp {
    Neg: "neg",
    Abs: "abs",
    Sign: "sign",
    Exp: "exp",
    Log: "log",
    Sqrt: "sqrt",
    Sin: "sin",
    Cos: "cos",
    Tanh: "tanh",
    Relu: "relu",
    Sigmoid: "sigmoid",
    LogSigmoid: "logsigmoid",
    NormalCdf: "normal_cdf",
    Erf: "erf",
    Floor: "floor",
});

operations!(BinaryOp {
    Add: "add",
    Sub: "sub",
    Mul: "mul",
    Div: "div",
    Pow: "pow",
    Maximum: "maximum",
    Minimum: "minimum",
    Remainder: "remainder",
    Atan2: "atan2",
});

operations!(Reduction {
    Sum: "sum",
    Mean: "mean",
    Max: "max",
    Min: "min",
});

#[derive(Clone, Copy, Debug)]
pub(crate) enum Comparison {
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
}

/// An element type with arithmetic. Integers wrap around, as they do in PyTorch.
pub(super) trait Arithmetic: Element {
    /// What sums are kept in. An f32 total would stop growing by ones at 2^24.
    type Total: Arithmetic;
    const LOWEST: Self;
    const HIGHEST: Self;
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    fn over(self, other: Self) -> Self;
    fn power(self, exponent: Self) -> Self;
    /// What is left after a division that rounds toward 0.
    fn left_over(self, other: Self) -> Self;

    /// What is left after a division that rounds down. It has the sign of `other`.
    fn remainder(self, other: Self) -> Self {
        let (rest, zero) = (self.left_over(other), Self::default());
        match rest != zero && (rest < zero) != (other < zero) {
            true => rest.plus(other),
            false => rest,
        }
    }

    #[inline]
    fn is_nan(self) -> bool {
        self.partial_cmp(&self).is_none()
    }

    /// Unlike `f32::max`, this passes a NaN on.
    #[inline]
    fn maximum(self, other: Self) -> Self {
        if self > other || self.is_nan() {
            self
        } else {
            other
        }
    }

    #[inline]
    fn minimum(self, other: Self) -> Self {
        if self < other || self.is_nan() {
            self
        } else {
            other
        }
    }
}

macro_rules! number {
    ($type:ty, $total:ty, $lowest:expr, $highest:expr, $($method:ident: $formula:expr),*) => {
        impl Arithmetic for $type {
            type Total = $total;
            const LOWEST: Self = $lowest;
            const HIGHEST: Self = $highest;
            $(#[inline]
            fn $method(self, other: Self) -> Self {
                $formula(self, other)
            })*
        }
    };
    ($float:ty) => {
        number!($float, f64, <$float>::NEG_INFINITY, <$float>::INFINITY,
            plus: |x, y| x + y, minus: |x, y| x - y, times: |x, y| x * y, over: |x, y| x / y,
            power: <$float>::powf, left_over: |x, y| x % y);
    };
}

number!(f32);
number!(f64);
number!(i64, i64, i64::MIN, i64::MAX,
    plus: i64::wrapping_add, minus: i64::wrapping_sub, times: i64::wrapping_mul,
    over: i64::wrapping_div, power: integer_power, left_over: i64::wrapping_rem);

/// A negative exponent gives a fraction, which rounds toward 0.
fn integer_power(base: i64, exponent: i64) -> i64 {
    if exponent < 0 && base.unsigned_abs() != 1 {
        return 0;
    }
    num_traits::pow(std::num::Wrapping(base), exponent.unsigned_abs() as usize).0
}

// Each arm below hands the loops a closure of its own type, so that each gets a loop compiled for
// it alone, with no choice left to make for each element.

pub(super) fn map<L: Loops, T: Element + Float>(op: UnaryOp, x: &TensorData<T>) -> TensorData<T> {
    let (zero, one) = (T::zero(), T::one());
    match op {
        UnaryOp::Neg => L::map(x, |x| -x),
        UnaryOp::Abs => L::map(x, T::abs),
        UnaryOp::Sign => L::map(x, |x| if x == zero { zero } else { x.signum() }),
        UnaryOp::Exp => L::map(x, T::exp),
        UnaryOp::Log => L::map(x, T::ln),
        UnaryOp::Sqrt => L::map(x, T::sqrt),
        UnaryOp::Sin => L::map(x, T::sin),
        UnaryOp::Cos => L::map(x, T::cos),
        UnaryOp::Tanh => L::map(x, T::tanh),
        UnaryOp::Relu => L::map(x, |x| if x <= T::zero() { T::zero() } else { x }),
        UnaryOp::Sigmoid => L::map(x, |x| (one + (-x).exp()).recip()),
        UnaryOp::LogSigmoid => L::map(x, |x| x.min(zero) - (-x.abs()).exp().ln_1p()),
        UnaryOp::NormalCdf => L::map(x, |x| {
            T::from_float(0.5 * libm::erfc(-x.cast::<f64>() * std::f64::consts::FRAC_1_SQRT_2))
        }),
        UnaryOp::Erf => L::map(x, |x| T::from_float(libm::erf(x.cast()))),
        UnaryOp::Floor => L::map(x, T::floor),
    }
}

pub(super) fn zip<L: Loops, T: Arithmetic>(
    op: BinaryOp,
    left: &TensorData<T>,
    right: &TensorData<T>,
) -> TensorData<T> {
    match op {
        BinaryOp::Add => L::zip(left, right, T::plus),
        BinaryOp::Sub => L::zip(left, right, T::minus),
        BinaryOp::Mul => L::zip(left, right, T::times),
        BinaryOp::Div => L::zip(left, right, T::over),
        BinaryOp::Pow => L::zip(left, right, T::power),
        BinaryOp::Maximum => L::zip(left, right, T::maximum),
        BinaryOp::Minimum => L::zip(left, right, T::minimum),
        BinaryOp::Remainder => L::zip(left, right, T::remainder),
        BinaryOp::Atan2 => L::zip(left, right, |y, x| {
            T::from_float(y.cast::<f64>().atan2(x.cast()))
        }),
    }
}

pub(super) fn compare<L: Loops, T: Arithmetic>(
    op: Comparison,
    left: &TensorData<T>,
    right: &TensorData<T>,
) -> TensorData<bool> {
    match op {
        Comparison::Less => L::zip(left, right, |x, y| x < y),
        Comparison::LessOrEqual => L::zip(left, right, |x, y| x <= y),
        Comparison::Greater => compare::<L, T>(Comparison::Less, right, left),
        Comparison::GreaterOrEqual => compare::<L, T>(Comparison::LessOrEqual, right, left),
        Comparison::Equal => L::zip(left, right, |x, y| x == y),
        Comparison::NotEqual => L::zip(left, right, |x, y| x != y),
    }
}

pub(super) fn reduce<L: Loops, T: Arithmetic>(
    op: Reduction,
    x: &TensorData<T>,
    axis: usize,
) -> TensorData<T> {
    let add = |total: T::Total, x: T| total.plus(x.cast());
    let (zero, count) = (
        T::Total::default(),
        T::Total::from_integer(x.shape()[axis] as i64),
    );
    match op {
        Reduction::Sum | Reduction::Mean => {
            let mean = |total: T::Total| {
                if op == Reduction::Mean {
                    total.over(count)
                } else {
                    total
                }
            };
            L::reduce(x, axis, zero, add, T::Total::plus, |total| {
                mean(total).cast()
            })
        }
        Reduction::Max => L::reduce(x, axis, T::LOWEST, T::maximum, T::maximum, |x| x),
        Reduction::Min => L::reduce(x, axis, T::HIGHEST, T::minimum, T::minimum, |x| x),
    }
}
