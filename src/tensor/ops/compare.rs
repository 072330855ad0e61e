//! Comparisons, and choosing by their results.

use crate::profile;
use crate::tensor::autograd::fused::fuse_or_compose;
use crate::tensor::operand::{Kind, check_devices, common_shape, promote};
use crate::tensor::{Operand, Operation, Tensor, is_recording};
use crate::tensor_ops::{Comparison, DType, Formula, Fusion};

#[track_caller]
fn compare(op: Comparison, x: &Tensor, y: &Tensor) -> Tensor {
    let (x, y) = promote("compare", x, y);
    let shape = common_shape("compare", x.shape(), y.shape());
    let backend = x.backend_for("compare", &shape, DType::Bool);
    x.sibling(backend.compare(op, &x.numbers().array, &y.numbers().array))
}

/// Each comparison broadcasts, and gives a tensor of bool. With NaN, only `ne` is true.
impl Tensor {
    /// Whether each element is less than its partner.
    #[track_caller]
    pub fn lt(&self, other: impl Into<Operand>) -> Tensor {
        let _name = profile::operation("lt");
        self.compare_with(Comparison::Less, other.into())
    }

    /// Whether each element is at most its partner.
    #[track_caller]
    pub fn le(&self, other: impl Into<Operand>) -> Tensor {
        let _name = profile::operation("le");
        self.compare_with(Comparison::LessOrEqual, other.into())
    }

    /// Whether each element is greater than its partner.
    #[track_caller]
    pub fn gt(&self, other: impl Into<Operand>) -> Tensor {
        let _name = profile::operation("gt");
        self.compare_with(Comparison::Greater, other.into())
    }

    /// Whether each element is at least its partner.
    #[track_caller]
    pub fn ge(&self, other: impl Into<Operand>) -> Tensor {
        let _name = profile::operation("ge");
        self.compare_with(Comparison::GreaterOrEqual, other.into())
    }

    /// Whether each element equals its partner.
    #[track_caller]
    pub fn eq(&self, other: impl Into<Operand>) -> Tensor {
        let _name = profile::operation("eq");
        self.compare_with(Comparison::Equal, other.into())
    }

    /// Whether each element differs from its partner.
    #[track_caller]
    pub fn ne(&self, other: impl Into<Operand>) -> Tensor {
        let _name = profile::operation("ne");
        self.compare_with(Comparison::NotEqual, other.into())
    }

    /// Integers meet a float in f64, since f32 cannot tell large ones apart.
    #[track_caller]
    fn compare_with(&self, op: Comparison, other: Operand) -> Tensor {
        match other.0 {
            Kind::Tensor(tensor) => compare(op, self, &tensor),
            _ if self.dtype().is_float() => compare(op, self, &other.beside(self)),
            Kind::Number(number) if self.device.is_gpu() => self.compare_without_f64(op, number),
            Kind::Number(number) => compare(op, self, &self.number(number, DType::F64)),
            Kind::Whole(number) if self.holds(number) => compare(op, self, &other.beside(self)),
            Kind::Whole(number) => self.compare_with(op, (number as f64 * f64::INFINITY).into()),
        }
    }

    /// Whether an i64 on this tensor's device can be `number`.
    fn holds(&self, number: i128) -> bool {
        match self.device.is_gpu() {
            true => i32::try_from(number).is_ok(),
            false => i64::try_from(number).is_ok(),
        }
    }

    /// For a GPU, whose integers have 32 bits, and which would round them to compare with an f32.
    fn compare_without_f64(&self, op: Comparison, number: f64) -> Tensor {
        let whole = match op {
            Comparison::Less | Comparison::GreaterOrEqual => number.ceil(),
            Comparison::Greater | Comparison::LessOrEqual => number.floor(),
            _ if number.fract() == 0.0 => number,
            _ => f64::NAN,
        };
        match whole == f64::from(whole as i32) {
            true => compare(op, self, &self.number(whole, DType::I64)),
            false => compare(op, self, &self.number(whole * f64::INFINITY, DType::F32)),
        }
    }
}

impl Tensor {
    /// Takes `yes` where this tensor of bool is true and `no` elsewhere, broadcasting all three.
    ///
    /// This is PyTorch's `where`, a word that Rust keeps for itself.
    ///
    /// ```
    /// # use matchstick::prelude::*;
    /// let x = Tensor::new([-1., 2.]);
    /// assert_eq!(x.gt(0.0).if_else(&x, 9.0).to_vec::<f32>(), [9., 2.]);
    /// ```
    #[track_caller]
    pub fn if_else(&self, yes: impl Into<Operand>, no: impl Into<Operand>) -> Tensor {
        let _name = profile::operation("if_else");
        let (yes, no) = (yes.into(), no.into());
        let yes = yes.beside(if let Kind::Tensor(no) = &no.0 {
            no
        } else {
            self
        });
        self.choose(&yes, &no.beside(&yes))
    }

    #[track_caller]
    fn choose(&self, yes: &Tensor, no: &Tensor) -> Tensor {
        const ACTION: &str = "choose between";
        let dtype = self.dtype();
        assert!(
            dtype == DType::Bool,
            "cannot choose by a mask of {dtype}: it must be of bool"
        );
        check_devices(ACTION, self, yes);
        let (yes, no) = promote(ACTION, yes, no);
        let shape = common_shape(ACTION, yes.shape(), no.shape());
        let shape = common_shape("apply a mask between", self.shape(), &shape);
        let [mask, x, y] = [self, &yes, &no].map(|part| part.detach().expand(&shape).array);
        let backend = self.backend_for("choose by a mask of", &shape, yes.dtype());
        let (taken, not_taken) = (self.clone(), self.clone());
        Operation::new("if_else", self.sibling(backend.select(&mask, &x, &y)))
            .rule(&yes, move |grad| taken.if_else(grad, 0.0))
            .rule(&no, move |grad| not_taken.if_else(0.0, grad))
            .finish()
    }

    /// This tensor, with `value` wherever `mask` is true. The element type stays.
    #[track_caller]
    pub fn masked_fill(&self, mask: &Tensor, value: impl Into<Operand>) -> Tensor {
        let _name = profile::operation("masked_fill");
        mask.choose(&value.into().converted(self.dtype(), self), self)
    }

    /// Each element raised to at least `low`, and then lowered to at most `high`.
    ///
    /// Integers stay exact unless a bound is a float. The gradient passes strictly between two
    /// numbers, as relu's does above 0.
    #[track_caller]
    pub fn clamp(&self, low: impl Into<Operand>, high: impl Into<Operand>) -> Tensor {
        let _name = profile::operation("clamp");
        self.clamped(Some(low.into()), Some(high.into()))
    }

    /// A [`clamp`](Self::clamp) with no upper bound.
    #[track_caller]
    pub fn clamp_min(&self, low: impl Into<Operand>) -> Tensor {
        let _name = profile::operation("clamp_min");
        self.clamped(Some(low.into()), None)
    }

    /// A [`clamp`](Self::clamp) with no lower bound.
    #[track_caller]
    pub fn clamp_max(&self, high: impl Into<Operand>) -> Tensor {
        let _name = profile::operation("clamp_max");
        self.clamped(None, Some(high.into()))
    }

    #[track_caller]
    fn clamped(&self, low: Option<Operand>, high: Option<Operand>) -> Tensor {
        let numbers = [(&low, f64::NEG_INFINITY), (&high, f64::INFINITY)].map(|(bound, none)| {
            let number = bound.as_ref().map_or(Some(none), Operand::number);
            number.filter(|number| !number.is_nan() && self.dtype().is_float())
        });
        // The gradient needs only the masks of the composed version, which are smaller than the input.
        if let [Some(low), Some(high)] = numbers
            && low < high
            && !(self.is_tracked() && is_recording())
        {
            let composed =
                move |x: &Tensor| x.bounded(low.into(), false).bounded(high.into(), true);
            return self.apply(Formula::Clamp(low, high), composed);
        }
        let mut x = self.clone();
        for (bound, is_upper) in [(low, false), (high, true)] {
            if let Some(bound) = bound {
                x = x.bounded(bound, is_upper);
            }
        }
        x
    }

    #[track_caller]
    fn bounded(&self, bound: Operand, is_upper: bool) -> Tensor {
        let x = match &bound.0 {
            Kind::Tensor(bound) if is_upper => return self.minimum(bound),
            Kind::Tensor(bound) => return self.maximum(bound),
            Kind::Number(number) if number.is_nan() => return self * f64::NAN,
            Kind::Number(_) => self.floats(),
            Kind::Whole(_) => self.numbers(),
        };
        let is_out_of_reach = match bound.0 {
            Kind::Whole(n) => !x.dtype().is_float() && !x.holds(n) && (n > 0) == is_upper,
            Kind::Number(n) => n.is_infinite() && (n > 0.0) == is_upper,
            Kind::Tensor(_) => false,
        };
        match is_upper {
            _ if is_out_of_reach => x,
            true if !x.dtype().is_float() => x.minimum(bound),
            false if !x.dtype().is_float() => x.maximum(bound),
            true => x.masked_fill(&x.ge(bound.clone()), bound),
            false => x.masked_fill(&x.le(bound.clone()), bound),
        }
    }

    /// Each matrix along the last two axes, with zeros above a diagonal: 0 is the main one, and
    /// higher numbers are further up and to the right.
    #[track_caller]
    pub fn tril(&self, diagonal: isize) -> Tensor {
        let _name = profile::operation("tril");
        self.triangle(diagonal, true)
    }

    /// Like [`tril`](Self::tril), with zeros below the diagonal.
    #[track_caller]
    pub fn triu(&self, diagonal: isize) -> Tensor {
        let _name = profile::operation("triu");
        self.triangle(diagonal, false)
    }

    #[track_caller]
    fn triangle(&self, diagonal: isize, is_lower: bool) -> Tensor {
        let (shape, side) = (self.shape(), if is_lower { "lower" } else { "upper" });
        let &[.., rows, columns] = shape else {
            panic!("cannot take the {side} triangle of {shape:?}: it needs two axes");
        };
        let composed = move |x: &[Tensor]| {
            let diagonals =
                x[0].positions(columns, |i| i) - x[0].positions(rows, |i| i).unsqueeze(1);
            let is_outside = if is_lower {
                diagonals.gt(diagonal)
            } else {
                diagonals.lt(diagonal)
            };
            x[0].masked_fill(&is_outside, 0.0)
        };
        fuse_or_compose(Fusion::Triangle { diagonal, is_lower }, [self], composed)
    }
}
