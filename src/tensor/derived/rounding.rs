//! Functions that move in steps. Integers stay integers, and a step's derivative counts as 0.

use crate::profile;
use crate::tensor::ops::arithmetic::begin;
use crate::tensor::{Operand, Operation, Tensor};
use crate::tensor_ops::{BinaryOp, Formula, UnaryOp};

impl Tensor {
    /// 1 for a positive element, −1 for a negative one, and 0 for 0 or NaN.
    #[track_caller]
    pub fn sign(&self) -> Tensor {
        self.step(Formula::Sign, |x| {
            (x.gt(0).numbers() - x.lt(0)).to_dtype(x.dtype())
        })
    }

    /// The nearest whole number that is not above each element.
    #[track_caller]
    pub fn floor(&self) -> Tensor {
        if !self.dtype().is_float() {
            return self.clone();
        }
        let floor = self.begin(UnaryOp::Floor, "floor");
        floor.rule(self, Tensor::zeros_like).finish()
    }

    /// The nearest whole number that is not below each element.
    #[track_caller]
    pub fn ceil(&self) -> Tensor {
        match self.dtype().is_float() {
            true => self.step(Formula::Ceil, |x| -(-x).floor()),
            false => self.clone(),
        }
    }

    /// The nearest whole number. A half goes to the even one, unlike in Rust's own `round`.
    #[track_caller]
    pub fn round(&self) -> Tensor {
        if !self.dtype().is_float() {
            return self.clone();
        }
        self.step(Formula::Round, |x| {
            let size = x.abs();
            let below = size.floor();
            let (fraction, half) = (size - &below, &below * 0.5);
            let goes_up = fraction.gt(0.5) | fraction.eq(0.5) & half.ne(half.floor());
            (below + goes_up) * x.sign()
        })
    }

    /// What is left after a division that rounds down, as by Python's `%`. It has the divisor's sign.
    ///
    /// # Panics
    ///
    /// If an integer is divided by 0. A GPU is waited for, to check a divisor that is a tensor of integers.
    #[track_caller]
    pub fn remainder(&self, divisor: impl Into<Operand>) -> Tensor {
        let _name = profile::operation("remainder");
        const ACTION: &str = "take the remainder of";
        let divisor = divisor.into();
        let (number, divisor) = (divisor.number(), divisor.beside(self));
        if !self.dtype().is_float() && !divisor.dtype().is_float() {
            let has_zero = number.map_or_else(|| divisor.eq(0).any(..).item() > 0.0, |n| n == 0.0);
            assert!(!has_zero, "cannot {ACTION} integers: a divisor is 0");
        }
        let (rest, x, y) = begin(BinaryOp::Remainder, ACTION, self, &divisor);
        let (above, below) = (x.detach(), y.detach());
        rest.rule(&x, Tensor::clone)
            .rule_with_output(&y, move |grad, rest| {
                // The floor of the plain quotient would be wrong where that rounds up to a whole number.
                grad * ((rest.detach() - &above) / &below).round()
            })
            .finish()
    }

    #[track_caller]
    fn step(&self, formula: Formula, composed: fn(&Tensor) -> Tensor) -> Tensor {
        let step = Operation::new(formula.facts().0, self.detach().apply(formula, composed));
        step.rule(self, Tensor::zeros_like).finish()
    }
}
