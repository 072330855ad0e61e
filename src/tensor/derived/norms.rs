//! Measures of size, and the normalisations that divide by one.

use crate::profile;
use crate::tensor::autograd::fused::fuse_or_compose;
use crate::tensor::operand::promote_all;
use crate::tensor::ops::reduction_axes::Plan;
use crate::tensor::{Axes, Operation, Tensor, is_recording, keepdim};
use crate::tensor_ops::{Device, Fusion, Reduction};

impl Tensor {
    /// The vector norm along `axes`: the `order`-th root of the sum of the sizes to that power.
    ///
    /// An order of ∞ gives the largest size, −∞ the smallest, and 0 counts the elements that are not
    /// 0. No power overflows, and the gradient for an element that is 0 counts as 0.
    ///
    /// ```
    /// # use matchstick::prelude::*;
    /// assert_eq!(Tensor::new([3., -4.]).norm(2, ..).item(), 5.0);
    /// ```
    #[track_caller]
    pub fn norm(&self, order: impl Into<f64>, axes: impl Axes) -> Tensor {
        let _name = profile::operation("norm");
        let (order, plan) = (order.into(), self.float_plan("take the norm of", axes));
        if let Some(norm) = self.fused_norm(order, &plan) {
            return norm.reshape(plan.shape);
        }
        let (size, axes) = (self.abs(), keepdim(&plan.axes));
        let norm = match order {
            0.0 => self.masked_fill(&self.isnan(), 1).sign().abs().sum(axes),
            1.0 => size.sum(axes),
            f64::INFINITY => size.amax(axes),
            f64::NEG_INFINITY => size.amin(axes),
            _ => {
                let extreme = [Reduction::Min, Reduction::Max][usize::from(order > 0.0)];
                let unit = size.reduce(extreme, &plan).reshape(&plan.kept);
                let unit = (unit.gt(0) & unit.lt(f64::INFINITY)).if_else(&unit, 1);
                let powers = match order {
                    // A square is smooth at 0, where `abs` would lose its second derivative.
                    2.0 => (self / &unit).pow(2),
                    _ => flat_at_zero(&(size / &unit), order),
                };
                flat_at_zero(&powers.sum(axes), order.recip()) * unit
            }
        };
        norm.reshape(plan.shape)
    }

    /// The standard deviation of a sample along `axes`: the root of its [`var`](Self::var).
    #[track_caller]
    pub fn std(&self, axes: impl Axes) -> Tensor {
        let _name = profile::operation("std");
        self.std_with(axes, 1)
    }

    /// The root of [`var_with`](Self::var_with). Where it is 0, its gradient counts as 0.
    #[track_caller]
    pub fn std_with(&self, axes: impl Axes, correction: usize) -> Tensor {
        let _name = profile::operation("std_with");
        let plan = self.float_plan("take the standard deviation of", axes);
        let freedom = plan.count.saturating_sub(correction) as f64;
        if let Some(variance) = self.fused_variance(&plan, freedom) {
            return flat_at_zero(&variance, 0.5);
        }
        (self.centred(&plan.axes).norm(2, &plan.axes) / freedom.sqrt()).reshape(plan.shape)
    }

    /// Divides the last axes by their root mean square, then multiplies by `weight`, which has their
    /// shape. `epsilon` is added to the mean square.
    #[track_caller]
    pub fn rms_norm(&self, weight: &Tensor, epsilon: f64) -> Tensor {
        let _name = profile::operation("rms_norm");
        let (shape, last) = (self.shape(), weight.shape());
        assert!(
            !last.is_empty() && shape.ends_with(last),
            "cannot normalise {shape:?} with a weight of {last:?}: it needs the shape of the last axes"
        );
        let axes = Vec::from_iter(shape.len() - last.len()..shape.len());
        let inputs = promote_all("normalise", [self, weight]);
        let composed = move |inputs: &[Tensor]| {
            let x = &inputs[0];
            x / ((x * x).mean(keepdim(&axes)) + epsilon).sqrt() * &inputs[1]
        };
        fuse_or_compose(Fusion::RmsNorm { epsilon }, inputs.each_ref(), composed)
    }

    /// Splits the channels of each sample of `[batch, channels, more..]` into `groups`, and brings each
    /// group to mean 0 and variance 1. Then each channel is multiplied by its `weight`, and gets its `bias`.
    #[track_caller]
    pub fn group_norm(
        &self,
        groups: usize,
        weight: &Tensor,
        bias: &Tensor,
        epsilon: f64,
    ) -> Tensor {
        let _name = profile::operation("group_norm");
        let (shape, each, other) = (self.shape(), weight.shape(), bias.shape());
        assert!(
            shape.get(1..2) == Some(each) && each == other,
            "cannot group-normalise {shape:?} with a weight of {each:?} and a bias of {other:?}: \
             both need one number for each channel, which is axis 1"
        );
        assert!(
            groups > 0 && shape[1].is_multiple_of(groups),
            "cannot group-normalise {shape:?}: its channels do not split into {groups} groups"
        );
        let inputs = promote_all("group-normalise", [self, weight, bias]);
        let composed = move |inputs: &[Tensor]| by_groups(inputs, groups, epsilon);
        let fusion = Fusion::ChannelNorm {
            groups: Some(groups),
            epsilon,
        };
        fuse_or_compose(fusion, inputs.each_ref(), composed)
    }

    #[track_caller]
    fn fused_norm(&self, order: f64, plan: &Plan) -> Option<Tensor> {
        let power = [1, 2]
            .into_iter()
            .find(|&power| f64::from(power) == order)?;
        let sums = self.fused_reduction(plan, |axis| Fusion::SumOfPowers {
            axis,
            power,
            over: 1.0,
        })?;
        let x = self.clone();
        let rule = move |grad: &Tensor, norm: &Tensor| match power {
            1 => grad * x.sign(),
            _ => &x * (grad / norm.masked_fill(&norm.eq(0), f64::INFINITY)),
        };
        let norm = if power == 1 { sums } else { sums.sqrt() };
        Some(
            Operation::new("norm", norm)
                .rule_with_output(self, rule)
                .finish(),
        )
    }

    /// The sum of all the squares, if a kernel finds it and it needs no history.
    pub(crate) fn fused_squares(&self) -> Option<Tensor> {
        let along = |axis| Fusion::SumOfPowers {
            axis,
            power: 2,
            over: 1.0,
        };
        (!self.is_tracked()).then(|| self.fused_reduction(&self.plan("sum", ..), along))?
    }

    /// The sum of the squared distances from the mean, `over` some number.
    #[track_caller]
    pub(in crate::tensor) fn fused_variance(&self, plan: &Plan, over: f64) -> Option<Tensor> {
        // Only the tuned kernels have it, and the work before it would be wasted.
        if self.device != Device::Cpu || !cfg!(feature = "tuned") {
            return None;
        }
        // The mean is rounded, so the distances from it have a small mean of their own.
        let roughly = self.detach() - self.detach().mean(keepdim(&plan.axes));
        let squares = roughly.fused_reduction(plan, |axis| Fusion::SumOfPowers {
            axis,
            power: 2,
            over,
        })?;
        let rest = roughly.mean(keepdim(&plan.axes));
        let variance = (squares - &rest * &rest * (plan.count as f64 / over)).relu();
        let (x, axes) = (self.clone(), plan.axes.clone());
        let rule = move |grad: &Tensor| {
            let deviation = if is_recording() {
                x.centred(&axes)
            } else {
                &roughly - &rest
            };
            deviation * (grad * (2.0 / over))
        };
        Some(
            Operation::new("var", variance)
                .rule(self, rule)
                .finish()
                .reshape(&plan.shape),
        )
    }
}

/// A group norm, composed. `inputs` are the input, the weight and the bias.
fn by_groups(inputs: &[Tensor], groups: usize, epsilon: f64) -> Tensor {
    let (x, shape) = (&inputs[0], inputs[0].shape());
    let size = shape[1..].iter().product::<usize>() / groups;
    let [ones, zeros] = [1.0, 0.0].map(|value| x.number(value, x.dtype()).expand(size));
    let normal = (x.reshape([shape[0], groups, size])).layer_norm(&ones, &zeros, epsilon);
    let along = [&shape[1..2], &vec![1; shape.len() - 2]].concat();
    normal.reshape(shape) * inputs[1].reshape(&along) + inputs[2].reshape(&along)
}

/// `x` to the power `exponent`, with a gradient of 0 at 0, where the true one may be infinite.
fn flat_at_zero(x: &Tensor, exponent: f64) -> Tensor {
    let is_zero = x.eq(0);
    let base = x.masked_fill(&is_zero, 1);
    let power = match exponent {
        0.5 => base.sqrt(),
        _ => base.pow(exponent),
    };
    power.masked_fill(&is_zero, 0_f64.powf(exponent))
}
