//! WGSL's operators and built-in functions, on one word at a time.
//!
//! naga has checked the types, so an arm need only tell apart those that can reach it.

use naga::ScalarKind::{self, Bool, Float, Sint, Uint};
use naga::{AtomicFunction, BinaryOperator, MathFunction, UnaryOperator};

use super::program::WordFn;

pub(super) const SELECT: WordFn = |reject, accept, pick| if pick != 0 { accept } else { reject };
/// The bits that `extractBits` and `insertBits` work on.
pub(super) const BIT_FIELD: WordFn = |offset, count, _| bit_field(offset, count);
pub(super) const MERGE_BITS: WordFn = |old, new, field| old & !field | new & field;

fn float(word: u32) -> f32 {
    f32::from_bits(word)
}

/// A formula on floats, whose result may be a float or a `bool`.
macro_rules! floats {
    (|$a:ident| $result:expr) => {
        floats!(|$a, _b, _c| $result)
    };
    (|$a:ident, $b:ident| $result:expr) => {
        floats!(|$a, $b, _c| $result)
    };
    (|$a:ident, $b:ident, $c:ident| $result:expr) => {
        |a, b, c| {
            let ($a, $b, $c) = (float(a), float(b), float(c));
            IntoWord::bits($result)
        }
    };
}

trait IntoWord {
    fn bits(self) -> u32;
}

impl IntoWord for f32 {
    fn bits(self) -> u32 {
        self.to_bits()
    }
}

impl IntoWord for bool {
    fn bits(self) -> u32 {
        self.into()
    }
}

pub(super) fn unary(operator: UnaryOperator, kind: ScalarKind) -> WordFn {
    match (operator, kind) {
        (UnaryOperator::Negate, Float) => floats!(|a| -a),
        (UnaryOperator::Negate, _) => |a, _, _| a.wrapping_neg(),
        (UnaryOperator::LogicalNot, _) => |a, _, _| a ^ 1,
        (UnaryOperator::BitwiseNot, _) => |a, _, _| !a,
    }
}

/// Integers wrap, `a / 0` is `a`, `a % 0` is 0, and a shift counts modulo 32.
pub(super) fn binary(operator: BinaryOperator, kind: ScalarKind) -> WordFn {
    use BinaryOperator::*;
    match (operator, kind) {
        (Add, Float) => floats!(|a, b| a + b),
        (Add, _) => |a, b, _| a.wrapping_add(b),
        (Subtract, Float) => floats!(|a, b| a - b),
        (Subtract, _) => |a, b, _| a.wrapping_sub(b),
        (Multiply, Float) => floats!(|a, b| a * b),
        (Multiply, _) => |a, b, _| a.wrapping_mul(b),
        (Divide, Float) => floats!(|a, b| a / b),
        (Divide, Sint) => |a, b, _| (a as i32).checked_div(b as i32).map_or(a, |it| it as u32),
        (Divide, _) => |a, b, _| a.checked_div(b).unwrap_or(a),
        (Modulo, Float) => floats!(|a, b| a - b * (a / b).trunc()),
        (Modulo, Sint) => |a, b, _| (a as i32).checked_rem(b as i32).unwrap_or(0) as u32,
        (Modulo, _) => |a, b, _| a.checked_rem(b).unwrap_or(0),
        (Equal, Float) => floats!(|a, b| a == b),
        (Equal, _) => |a, b, _| (a == b).into(),
        (NotEqual, Float) => floats!(|a, b| a != b),
        (NotEqual, _) => |a, b, _| (a != b).into(),
        (Less, Float) => floats!(|a, b| a < b),
        (Less, Sint) => |a, b, _| ((a as i32) < b as i32).into(),
        (Less, _) => |a, b, _| (a < b).into(),
        (LessEqual, Float) => floats!(|a, b| a <= b),
        (LessEqual, Sint) => |a, b, _| (a as i32 <= b as i32).into(),
        (LessEqual, _) => |a, b, _| (a <= b).into(),
        (Greater, Float) => floats!(|a, b| a > b),
        (Greater, Sint) => |a, b, _| (a as i32 > b as i32).into(),
        (Greater, _) => |a, b, _| (a > b).into(),
        (GreaterEqual, Float) => floats!(|a, b| a >= b),
        (GreaterEqual, Sint) => |a, b, _| (a as i32 >= b as i32).into(),
        (GreaterEqual, _) => |a, b, _| (a >= b).into(),
        (And | LogicalAnd, _) => |a, b, _| a & b,
        (InclusiveOr | LogicalOr, _) => |a, b, _| a | b,
        (ExclusiveOr, _) => |a, b, _| a ^ b,
        (ShiftLeft, _) => |a, b, _| a.wrapping_shl(b),
        (ShiftRight, Sint) => |a, b, _| (a as i32).wrapping_shr(b) as u32,
        (ShiftRight, _) => |a, b, _| a.wrapping_shr(b),
    }
}

/// A float too large for an integer becomes the largest number that both types can hold.
pub(super) fn conversion(from: ScalarKind, to: ScalarKind) -> WordFn {
    match (from, to) {
        (Float, Sint) => |a, _, _| (float(a) as i32).min(0x7fff_ff80) as u32,
        (Float, Uint) => |a, _, _| (float(a) as u32).min(0xffff_ff00),
        (Float, Bool) => floats!(|a| a != 0.0),
        (Sint, Float) => |a, _, _| (a as i32 as f32).to_bits(),
        (Uint | Bool, Float) => |a, _, _| (a as f32).to_bits(),
        (_, Bool) => |a, _, _| (a != 0).into(),
        _ => |a, _, _| a,
    }
}

/// The built-in functions that treat each component of a vector alike.
pub(super) fn componentwise(function: MathFunction, kind: ScalarKind) -> Option<WordFn> {
    use MathFunction::*;
    Some(match (function, kind) {
        (Abs, Float) => floats!(|a| a.abs()),
        (Abs, Sint) => |a, _, _| (a as i32).unsigned_abs(),
        (Abs, _) => |a, _, _| a,
        (Min, Float) => floats!(|a, b| a.min(b)),
        (Min, Sint) => |a, b, _| (a as i32).min(b as i32) as u32,
        (Min, _) => |a, b, _| a.min(b),
        (Max, Float) => floats!(|a, b| a.max(b)),
        (Max, Sint) => |a, b, _| (a as i32).max(b as i32) as u32,
        (Max, _) => |a, b, _| a.max(b),
        (Clamp, Float) => floats!(|a, low, high| a.max(low).min(high)),
        (Clamp, Sint) => |a, low, high| (a as i32).max(low as i32).min(high as i32) as u32,
        (Clamp, _) => |a, low, high| a.max(low).min(high),
        (Sign, Float) => floats!(|a| if a == 0.0 { 0.0 } else { a.signum() }),
        (Sign, _) => |a, _, _| (a as i32).signum() as u32,
        (Saturate, _) => floats!(|a| a.clamp(0.0, 1.0)),
        (Ceil, _) => floats!(|a| a.ceil()),
        (Floor, _) => floats!(|a| a.floor()),
        (Round, _) => floats!(|a| a.round_ties_even()),
        (Trunc, _) => floats!(|a| a.trunc()),
        (Fract, _) => floats!(|a| a - a.floor()),
        (Sqrt, _) => floats!(|a| a.sqrt()),
        (InverseSqrt, _) => floats!(|a| a.sqrt().recip()),
        (Exp, _) => floats!(|a| a.exp()),
        (Exp2, _) => floats!(|a| a.exp2()),
        (Log, _) => floats!(|a| a.ln()),
        (Log2, _) => floats!(|a| a.log2()),
        // A GPU computes exp2(b * log2(a)), so it cannot even square a negative number.
        (Pow, _) => floats!(|a, b| if a < 0.0 { f32::NAN } else { a.powf(b) }),
        (Ldexp, _) => |a, b, _| ((f64::from(float(a)) * 2_f64.powi(b as i32)) as f32).to_bits(),
        (Sin, _) => floats!(|a| a.sin()),
        (Cos, _) => floats!(|a| a.cos()),
        (Tan, _) => floats!(|a| a.tan()),
        (Asin, _) => floats!(|a| a.asin()),
        (Acos, _) => floats!(|a| a.acos()),
        (Atan, _) => floats!(|a| a.atan()),
        (Atan2, _) => floats!(|a, b| a.atan2(b)),
        (Sinh, _) => floats!(|a| a.sinh()),
        (Cosh, _) => floats!(|a| a.cosh()),
        (Tanh, _) => floats!(|a| a.tanh()),
        (Asinh, _) => floats!(|a| a.asinh()),
        (Acosh, _) => floats!(|a| a.acosh()),
        (Atanh, _) => floats!(|a| a.atanh()),
        (Radians, _) => floats!(|a| a.to_radians()),
        (Degrees, _) => floats!(|a| a.to_degrees()),
        (Fma, _) => floats!(|a, b, c| a.mul_add(b, c)),
        (Mix, _) => floats!(|a, b, t| a * (1.0 - t) + b * t),
        (Step, _) => floats!(|edge, a| f32::from(edge <= a)),
        (SmoothStep, _) => floats!(|low, high, a| {
            let t = ((a - low) / (high - low)).clamp(0.0, 1.0);
            t * t * (3.0 - 2.0 * t)
        }),
        (CountOneBits, _) => |a, _, _| a.count_ones(),
        (CountLeadingZeros, _) => |a, _, _| a.leading_zeros(),
        (CountTrailingZeros, _) => |a, _, _| a.trailing_zeros(),
        (ReverseBits, _) => |a, _, _| a.reverse_bits(),
        (FirstTrailingBit, _) => |a, _, _| highest_bit(a & a.wrapping_neg()),
        (FirstLeadingBit, Sint) => |a, _, _| highest_bit(if (a as i32) < 0 { !a } else { a }),
        (FirstLeadingBit, _) => |a, _, _| highest_bit(a),
        (ExtractBits, Sint) => |a, offset, count| {
            let field = bit_field(offset, count);
            let at_top = (a & field).wrapping_shl(field.leading_zeros());
            (at_top as i32).wrapping_shr(field.count_zeros()) as u32
        },
        (ExtractBits, _) => |a, offset, count| (a & bit_field(offset, count)).wrapping_shr(offset),
        _ => return None,
    })
}

/// The word that an atomic function leaves, from the old one, its operand and what it expects.
pub(super) fn atomic(function: AtomicFunction, kind: ScalarKind) -> WordFn {
    let builtin = |function| componentwise(function, kind).expect("min and max are supported");
    match function {
        AtomicFunction::Add => binary(BinaryOperator::Add, kind),
        AtomicFunction::Subtract => binary(BinaryOperator::Subtract, kind),
        AtomicFunction::And => binary(BinaryOperator::And, kind),
        AtomicFunction::InclusiveOr => binary(BinaryOperator::InclusiveOr, kind),
        AtomicFunction::ExclusiveOr => binary(BinaryOperator::ExclusiveOr, kind),
        AtomicFunction::Min => builtin(MathFunction::Min),
        AtomicFunction::Max => builtin(MathFunction::Max),
        AtomicFunction::Exchange { compare: None } => |_, new, _| new,
        AtomicFunction::Exchange { .. } => {
            |old, new, expected| if old == expected { new } else { old }
        }
    }
}

fn highest_bit(word: u32) -> u32 {
    word.checked_ilog2().unwrap_or(u32::MAX)
}

fn bit_field(offset: u32, count: u32) -> u32 {
    (!u32::MAX.unbounded_shl(count)).unbounded_shl(offset)
}
