//! The operators and functions that build an expression.

use std::ops::{Add, Div, Mul, Neg, Sub};

use super::expr::{Expr, Step};
use super::formulas::{BinaryFn, UnaryFn};

macro_rules! unary {
    ($($name:ident: $op:ident, $doc:literal;)*) => {$(
        #[doc = $doc]
        pub fn $name(&self) -> Self {
            self.unary(UnaryFn::$op)
        }
    )*};
}

macro_rules! binary {
    ($($name:ident: $op:ident, $doc:literal;)*) => {$(
        #[doc = $doc]
        pub fn $name(&self, other: impl Into<Self>) -> Self {
            self.binary(BinaryFn::$op, &other.into())
        }
    )*};
}

impl Expr<'_> {
    unary! {
        abs: Abs, "The absolute value.";
        sqrt: Sqrt, "The square root.";
        exp: Exp, "The exponential.";
        log: Log, "The natural logarithm.";
        sin: Sin, "The sine.";
        cos: Cos, "The cosine.";
        tanh: Tanh, "The hyperbolic tangent.";
        sigmoid: Sigmoid, "1 / (1 + e⁻ˣ).";
        relu: Relu, "0 in place of each negative number.";
    }

    binary! {
        maximum: Maximum, "The larger of the two, or NaN if either is.";
        minimum: Minimum, "The smaller of the two, or NaN if either is.";
        lt: Less, "1 where this is less than `other`, and 0 elsewhere.";
        le: LessOrEqual, "1 where this is at most `other`, and 0 elsewhere.";
        gt: Greater, "1 where this is greater than `other`, and 0 elsewhere.";
        ge: GreaterOrEqual, "1 where this is at least `other`, and 0 elsewhere.";
        eq: Equal, "1 where this equals `other`, and 0 elsewhere.";
        ne: NotEqual, "1 where this differs from `other`, as NaN always does, and 0 elsewhere.";
    }

    /// This to the power of `exponent`.
    pub fn pow(&self, exponent: impl Into<Self>) -> Self {
        let exponent = exponent.into();
        // A square is the usual case, and a product is many times faster than a power.
        if exponent.steps == [Step::Number(2_f64.to_bits())] {
            return self * self;
        }
        self.binary(BinaryFn::Pow, &exponent)
    }

    /// `yes` where this is not 0, and `no` where it is.
    pub fn if_else(&self, yes: impl Into<Self>, no: impl Into<Self>) -> Self {
        Self::join([self, &yes.into(), &no.into()], Step::IfElse)
    }

    fn unary(&self, op: UnaryFn) -> Self {
        Self::join([self], |operands| Step::Unary(op, operands))
    }

    fn binary(&self, op: BinaryFn, other: &Self) -> Self {
        Self::join([self, other], |operands| Step::Binary(op, operands))
    }
}

macro_rules! operator {
    ($op:ident, $method:ident) => {
        operator!($op, $method, Expr<'a>);
        operator!($op, $method, &Expr<'a>);
    };
    ($op:ident, $method:ident, $expr:ty) => {
        impl<'a, R: Into<Expr<'a>>> $op<R> for $expr {
            type Output = Expr<'a>;
            fn $method(self, right: R) -> Expr<'a> {
                self.binary(BinaryFn::$op, &right.into())
            }
        }

        impl<'a> $op<$expr> for f64 {
            type Output = Expr<'a>;
            fn $method(self, right: $expr) -> Expr<'a> {
                Expr::from(self).$method(right)
            }
        }
    };
}

operator!(Add, add);
operator!(Sub, sub);
operator!(Mul, mul);
operator!(Div, div);

impl<'a> Neg for &Expr<'a> {
    type Output = Expr<'a>;
    fn neg(self) -> Expr<'a> {
        self.unary(UnaryFn::Neg)
    }
}

impl Neg for Expr<'_> {
    type Output = Self;
    fn neg(self) -> Self {
        -&self
    }
}
