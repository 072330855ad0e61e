//! Arithmetic between two tensors, element by element.

use crate::profile;
use crate::tensor::operand::{common_shape, promote};
use crate::tensor::{Operand, Operation, Tensor};
use crate::tensor_ops::{BinaryOp, DType, Formula};

/// Runs a kernel, and returns the operation begun with its result, and the inputs as it saw them.
#[track_caller]
pub(in crate::tensor) fn begin(
    op: BinaryOp,
    action: &'static str,
    x: &Tensor,
    y: &Tensor,
) -> (Operation, Tensor, Tensor) {
    let (x, y) = promote(action, x, y);
    let shape = common_shape(action, x.shape(), y.shape());
    let (left, right) = (x.numbers(), y.numbers());
    let backend = x.backend_for(action, &shape, left.dtype());
    let value = backend.zip(op, &left.array, &right.array);
    (
        Operation::new(action, x.sibling(value).to_dtype(x.dtype())),
        x,
        y,
    )
}

#[track_caller]
pub(in crate::tensor) fn add(x: &Tensor, y: &Tensor) -> Tensor {
    let _name = profile::operation("add");
    let (sum, x, y) = begin(BinaryOp::Add, "add", x, y);
    sum.rule(&x, Tensor::clone).rule(&y, Tensor::clone).finish()
}

#[track_caller]
pub(in crate::tensor) fn sub(x: &Tensor, y: &Tensor) -> Tensor {
    let _name = profile::operation("sub");
    let (difference, x, y) = begin(BinaryOp::Sub, "subtract", x, y);
    assert!(
        x.dtype() != DType::Bool,
        "cannot subtract tensors of bool: convert with `to_dtype`"
    );
    difference
        .rule(&x, Tensor::clone)
        .rule(&y, |grad| -grad)
        .finish()
}

#[track_caller]
pub(in crate::tensor) fn mul(x: &Tensor, y: &Tensor) -> Tensor {
    let _name = profile::operation("mul");
    let (product, x, y) = begin(BinaryOp::Mul, "multiply", x, y);
    let (left, right) = (x.clone(), y.clone());
    product
        .rule(&x, move |grad| mul_backward(grad, &right))
        .rule(&y, move |grad| mul_backward(grad, &left))
        .finish()
}

/// The gradient for one factor of an elementwise product, given the product's and the other factor.
///
/// The result has the shape of `grad`: the backward pass undoes any broadcasting.
/// It is made by tensor operations, in the type and device of `grad`, so it stays on the graph.
fn mul_backward(grad: &Tensor, other_factor: &Tensor) -> Tensor {
    grad * other_factor
}

#[track_caller]
pub(in crate::tensor) fn div(x: &Tensor, y: &Tensor) -> Tensor {
    let _name = profile::operation("div");
    let (x, y) = promote("divide", x, y);
    let (quotient, x, y) = begin(BinaryOp::Div, "divide", &x.floats(), &y.floats());
    let (below, also_below) = (y.clone(), y.clone());
    quotient
        .rule(&x, move |grad| grad / &below)
        .rule_with_output(&y, move |grad, quotient| -grad * (quotient / &also_below))
        .finish()
}

impl Tensor {
    /// Each element to the power `exponent`. Zero to the power 0 is 1.
    ///
    /// The number ±0.5 stands for a square root, as in PyTorch, which gives NaN at −∞.
    #[track_caller]
    pub fn pow(&self, exponent: impl Into<Operand>) -> Tensor {
        let _name = profile::operation("pow");
        let exponent = exponent.into();
        match exponent.number() {
            Some(0.5) => return self.sqrt(),
            Some(-0.5) => return self.rsqrt(),
            Some(n @ (2.0 | 3.0 | -1.0 | -2.0)) if self.dtype().is_float() => {
                return self.apply(Formula::Power(n as i8), move |x| {
                    x.power(&x.number(n, x.dtype()))
                });
            }
            _ => {}
        }
        self.power(&exponent.beside(self))
    }

    #[track_caller]
    fn power(&self, exponent: &Tensor) -> Tensor {
        let (power, x, n) = begin(BinaryOp::Pow, "raise", self, exponent);
        let (base, exponent) = (x.clone(), n.clone());
        let power = power.rule(&x, move |grad| {
            // x⁰ is flat even at 0, where the formula would multiply 0 by infinity.
            let flat = exponent.eq(0.0);
            let derivative = &exponent * base.pow((&exponent - 1.0).masked_fill(&flat, 0.0));
            (grad * derivative).masked_fill(&flat, 0.0)
        });
        let exponent = n.clone();
        let along_exponent = move |grad: &Tensor, power: &Tensor| {
            let flat = x.eq(0.0) * exponent.ge(0.0);
            grad * (power * x.log()).masked_fill(&flat, 0.0)
        };
        power.rule_with_output(&n, along_exponent).finish()
    }

    /// The larger of each pair, or NaN if either is. A tie shares the gradient equally.
    #[track_caller]
    pub fn maximum(&self, other: impl Into<Operand>) -> Tensor {
        let _name = profile::operation("maximum");
        let other = other.into().beside(self);
        let (larger, x, y) = begin(BinaryOp::Maximum, "take the maximum of", self, &other);
        larger
            .rule(&x, unless_below(&x, &y))
            .rule(&y, unless_below(&y, &x))
            .finish()
    }

    /// The smaller of each pair, or NaN if either is. A tie shares the gradient equally.
    #[track_caller]
    pub fn minimum(&self, other: impl Into<Operand>) -> Tensor {
        let _name = profile::operation("minimum");
        let other = other.into().beside(self);
        let (smaller, x, y) = begin(BinaryOp::Minimum, "take the minimum of", self, &other);
        smaller
            .rule(&x, unless_below(&y, &x))
            .rule(&y, unless_below(&x, &y))
            .finish()
    }
}

/// A rule that gives nothing where `x` is below `y`, and half the gradient where they are equal.
fn unless_below(x: &Tensor, y: &Tensor) -> impl Fn(&Tensor) -> Tensor + use<> {
    let (x, y) = (x.detach(), y.detach());
    move |grad| {
        x.eq(&y)
            .if_else(grad * 0.5, grad)
            .masked_fill(&x.lt(&y), 0.0)
    }
}
