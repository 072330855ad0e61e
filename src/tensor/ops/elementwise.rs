//! Functions of one element, each beside its derivative.
//!
//! Those that can give a fraction turn integers into f32.

use super::arithmetic;
use crate::profile;
use crate::tensor::autograd::fused::fused_rule;
use crate::tensor::{Operation, Tensor};
use crate::tensor_ops::{DType, Formula, Fusion, UnaryOp};

impl Tensor {
    /// The logistic function, 1 / (1 + e⁻ˣ).
    #[track_caller]
    pub fn sigmoid(&self) -> Tensor {
        self.begin(UnaryOp::Sigmoid, "sigmoid")
            .rule_with_output(
                self,
                fused(Formula::Sigmoid, |grad, y| grad * (y * (1.0 - y))),
            )
            .finish()
    }

    /// The number e to the power of each element.
    #[track_caller]
    pub fn exp(&self) -> Tensor {
        self.begin(UnaryOp::Exp, "exp")
            .rule_with_output(self, exp_backward)
            .finish()
    }

    /// The natural logarithm.
    #[track_caller]
    pub fn log(&self) -> Tensor {
        let x = self.clone();
        self.begin(UnaryOp::Log, "log")
            .rule(self, move |grad| log_backward(grad, &x))
            .finish()
    }

    /// Each element if it is positive or NaN, and otherwise 0.
    #[track_caller]
    pub fn relu(&self) -> Tensor {
        let _name = profile::operation("relu");
        if !self.dtype().is_float() {
            return self.maximum(self.zeros_like());
        }
        self.begin(UnaryOp::Relu, "relu")
            .rule_with_output(self, fused(Formula::Relu, relu_backward))
            .finish()
    }
}

/// `rule`, or one kernel in its place if the backend has one.
fn fused(
    formula: Formula,
    rule: fn(&Tensor, &Tensor) -> Tensor,
) -> impl Fn(&Tensor, &Tensor) -> Tensor {
    move |grad, output| fused_rule(Fusion::Elementwise(formula), rule, grad, output)
}

/// The gradient for `x`, given that for `output`, which is `x.exp()`.
///
/// The result has the shape of `grad`.
/// It is made by tensor operations, in the type and device of `grad`, so it stays on the graph.
fn exp_backward(grad: &Tensor, output: &Tensor) -> Tensor {
    grad * output
}

/// The gradient for `input`, given that for `input.log()`.
///
/// The result has the shape of `grad`, and is left open where `input` is a subnormal number.
/// It is made by tensor operations, in the type and device of `grad`, so it stays on the graph.
fn log_backward(grad: &Tensor, input: &Tensor) -> Tensor {
    grad / input
}

/// The gradient for `x`, given that for `output`, which is `x.relu()`.
///
/// At `x = 0`, the derivative counts as 0. The result has the shape of `grad`.
/// It is made by tensor operations, in the type and device of `grad`, so it stays on the graph.
fn relu_backward(grad: &Tensor, output: &Tensor) -> Tensor {
    grad.masked_fill(&output.le(0.0), 0.0)
}

impl Tensor {
    /// The absolute value. At 0 its derivative counts as 0.
    #[track_caller]
    pub fn abs(&self) -> Tensor {
        let _name = profile::operation("abs");
        if !self.dtype().is_float() {
            return self
                .numbers()
                .maximum(-self.numbers())
                .to_dtype(self.dtype());
        }
        let x = self.detach();
        self.begin(UnaryOp::Abs, "abs")
            .rule(self, move |grad| grad * x.map(UnaryOp::Sign, "sign"))
            .finish()
    }

    /// The square root.
    #[track_caller]
    pub fn sqrt(&self) -> Tensor {
        self.begin(UnaryOp::Sqrt, "sqrt")
            .rule_with_output(self, |grad, y| grad / (2.0 * y))
            .finish()
    }

    /// One divided by each element.
    #[track_caller]
    pub fn reciprocal(&self) -> Tensor {
        let _name = profile::operation("reciprocal");
        self.floats().apply(Formula::Power(-1), |x| 1.0 / x)
    }

    /// The sine, of radians.
    #[track_caller]
    pub fn sin(&self) -> Tensor {
        let x = self.clone();
        self.begin(UnaryOp::Sin, "sin")
            .rule(self, move |grad| grad * x.cos())
            .finish()
    }

    /// The cosine, of radians.
    #[track_caller]
    pub fn cos(&self) -> Tensor {
        let x = self.clone();
        self.begin(UnaryOp::Cos, "cos")
            .rule(self, move |grad| grad * -x.sin())
            .finish()
    }

    /// The hyperbolic tangent.
    #[track_caller]
    pub fn tanh(&self) -> Tensor {
        self.begin(UnaryOp::Tanh, "tanh")
            .rule_with_output(self, fused(Formula::Tanh, |grad, y| grad * (1.0 - y * y)))
            .finish()
    }

    /// The logarithm of the [`sigmoid`](Self::sigmoid), finite even where that rounds to 0.
    #[track_caller]
    pub fn logsigmoid(&self) -> Tensor {
        let x = self.clone();
        self.begin(UnaryOp::LogSigmoid, "logsigmoid")
            .rule(self, move |grad| grad * (-&x).sigmoid())
            .finish()
    }

    /// The probability that a draw from the standard normal distribution is below each element.
    #[track_caller]
    pub(in crate::tensor) fn normal_cdf(&self) -> Tensor {
        let (x, peak) = (self.clone(), std::f64::consts::TAU.sqrt().recip());
        self.begin(UnaryOp::NormalCdf, "gelu")
            .rule(self, move |grad| grad * ((&x * &x * -0.5).exp() * peak))
            .finish()
    }

    #[track_caller]
    pub(in crate::tensor) fn negated(&self) -> Tensor {
        let _name = profile::operation("neg");
        assert!(
            self.dtype() != DType::Bool,
            "cannot negate a tensor of bool: `!` gives the opposite mask"
        );
        if !self.dtype().is_float() {
            return arithmetic::sub(&self.zeros_like(), self);
        }
        self.begin(UnaryOp::Neg, "neg")
            .rule(self, |grad| -grad)
            .finish()
    }

    #[track_caller]
    pub(in crate::tensor) fn begin(&self, op: UnaryOp, name: &'static str) -> Operation {
        Operation::new(name, self.map(op, name))
    }

    #[track_caller]
    fn map(&self, op: UnaryOp, name: &str) -> Tensor {
        let x = self.floats();
        let backend = x.backend_for(format_args!("apply {name} to"), x.shape(), x.dtype());
        x.sibling(backend.map(op, &x.array))
    }
}
