//! Further elementwise functions. Each turns integers into f32.

use std::f64::consts::FRAC_2_SQRT_PI;

use crate::profile;
use crate::tensor::operand::promote_all;
use crate::tensor::ops::arithmetic::begin;
use crate::tensor::{Operand, Operation, Tensor};
use crate::tensor_ops::{BinaryOp, Formula, UnaryOp};

impl Tensor {
    /// The logarithm of 1 + x, accurate even where that sum rounds to 1.
    #[track_caller]
    pub fn log1p(&self) -> Tensor {
        let saved = self.floats();
        let value = saved.detach().apply(Formula::Log1p, |x| {
            // Kahan's method: the quotient makes up for what the sum lost to rounding.
            let sum = x + 1.0;
            (sum.eq(1) | x.eq(f64::INFINITY)).if_else(x, sum.log() * (x / (&sum - 1.0)))
        });
        Operation::new("log1p", value)
            .rule(self, move |grad| grad / (&saved + 1.0))
            .finish()
    }

    /// eˣ − 1, accurate even where eˣ rounds to 1.
    #[track_caller]
    pub fn expm1(&self) -> Tensor {
        let saved = self.floats();
        let value = saved
            .detach()
            .apply(Formula::Expm1, |x| (x * 0.5).tanh() * (x.exp() + 1.0));
        Operation::new("expm1", value)
            .rule(self, move |grad| grad * saved.exp())
            .finish()
    }

    /// One divided by the square root.
    #[track_caller]
    pub fn rsqrt(&self) -> Tensor {
        self.apply(Formula::Rsqrt, |x| x.sqrt().reciprocal())
    }

    /// The error function.
    #[track_caller]
    pub fn erf(&self) -> Tensor {
        let x = self.clone();
        let rule = move |grad: &Tensor| grad * ((-&x * &x).exp() * FRAC_2_SQRT_PI);
        self.begin(UnaryOp::Erf, "erf").rule(self, rule).finish()
    }

    /// The tangent, of radians.
    #[track_caller]
    pub fn tan(&self) -> Tensor {
        let value = self.detach().apply(Formula::Tan, |x| x.sin() / x.cos());
        let rule = |grad: &Tensor, y: &Tensor| grad * (y * y + 1.0);
        Operation::new("tan", value)
            .rule_with_output(self, rule)
            .finish()
    }

    /// The angle, from −π/2 to π/2, whose tangent is each element.
    #[track_caller]
    pub fn atan(&self) -> Tensor {
        let _name = profile::operation("atan");
        let x = self.floats();
        Operation::new("atan", x.detach().atan2(1.0))
            .rule(self, move |grad| grad / (&x * &x + 1.0))
            .finish()
    }

    /// The angle, from −π to π, of the point that is `x` across and this tensor up. At the origin its
    /// derivatives count as 0.
    #[track_caller]
    pub fn atan2(&self, x: impl Into<Operand>) -> Tensor {
        let _name = profile::operation("atan2");
        const ACTION: &str = "take the angle of";
        let [y, x] = promote_all(ACTION, [self, &x.into().beside(self)]);
        let (angle, y, x) = begin(BinaryOp::Atan2, ACTION, &y, &x);
        // `along / (along² + across²)`, in units of the larger, so that no square overflows.
        let rule = |along: Tensor, across: Tensor, sign: f64| {
            move |grad: &Tensor| {
                let unit = along.detach().abs().maximum(across.detach().abs());
                let is_flat = unit.eq(0) | unit.eq(f64::INFINITY);
                let unit = unit.masked_fill(&is_flat, 1);
                let [a, b] = [&along, &across].map(|x| x.masked_fill(&is_flat, 0) / &unit);
                let squares = (&a * &a + &b * &b).masked_fill(&is_flat, f64::INFINITY);
                grad * (a / squares / unit * sign)
            }
        };
        angle
            .rule(&y, rule(x.clone(), y.clone(), 1.0))
            .rule(&x, rule(y.clone(), x.clone(), -1.0))
            .finish()
    }

    /// The logarithm of 1 + eˣ, a smooth [`relu`](Self::relu). It never overflows.
    #[track_caller]
    pub fn softplus(&self) -> Tensor {
        self.floats()
            .apply(Formula::Softplus, |x| -(-x).logsigmoid())
    }

    /// The exponential linear unit: each element if it is positive, and otherwise `alpha` (eˣ − 1).
    #[track_caller]
    pub fn elu(&self, alpha: f64) -> Tensor {
        self.apply(Formula::Elu(alpha), move |x| {
            // Without the mask, an overflow in the branch that is not taken would spoil the gradient.
            let is_negative = x.lt(0);
            let curve = is_negative.if_else(x, 0).expm1() * alpha;
            // At 0, PyTorch has the curve's slope and no second derivative.
            is_negative.if_else(curve, x.leaky_relu(alpha))
        })
    }
}
