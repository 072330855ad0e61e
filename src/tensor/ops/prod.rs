//! Products along axes.
//!
//! Where no kernel has done it, halves are multiplied together until one element is left, with no
//! division that a zero would spoil. A part of a product may be far outside the range of a float where
//! the whole is not, so exponents are kept apart until the end.

use super::reduction_axes::Plan;
use crate::profile;
use crate::tensor::autograd::fused::by_composing;
use crate::tensor::{Axes, Int, Operation, Tensor, is_recording, unrecorded};
use crate::tensor_ops::{DType, Fusion};

impl Tensor {
    /// The product along `axes`. Bytes and truth values are multiplied as i64, and an empty product
    /// is 1.
    #[track_caller]
    pub fn prod(&self, axes: impl Axes) -> Tensor {
        let _name = profile::operation("prod");
        let (plan, x) = (self.plan("take the product of", axes), self.numbers());
        let fused = x.fused_reduction(&plan, |axis| Fusion::Product { axis });
        let Some(product) = fused else {
            return x.product_by_halves(&plan);
        };
        let (value, saved, kept) = (product.reshape(&plan.shape), x.clone(), plan.kept.clone());
        let by_dividing = move |grad: &Tensor| grad.reshape(&kept) * (&product / &saved);
        let (axes, shape) = (plan.axes.clone(), plan.shape.clone());
        let again = move |x: &Tensor| x.prod(&axes).reshape(&shape);
        x.with_shortcut("prod", value, by_dividing, again, move |x| {
            x.product_by_halves(&plan)
        })
    }

    /// `value`, a product of this tensor's elements. Its gradient is found `by_dividing` if nothing has
    /// overflowed or is 0, and no second derivative is wanted. Otherwise it is that of doing it `again`
    /// in f64, or of `composed`.
    fn with_shortcut(
        &self,
        name: &'static str,
        value: Tensor,
        by_dividing: impl Fn(&Tensor) -> Tensor + Send + Sync + 'static,
        again: impl Fn(&Tensor) -> Tensor + Send + Sync + 'static,
        composed: impl Fn(&Tensor) -> Tensor + Send + Sync + 'static,
    ) -> Tensor {
        let (x, size) = ([self.clone()], value.clone());
        let most = if self.dtype() == DType::F32 {
            1e30
        } else {
            1e250
        };
        let rule = move |grad: &Tensor| {
            let (size, is_second) = (size.abs(), is_recording());
            if !is_second && size.amin(..).item() > 1.0 / most && size.amax(..).item() < most {
                return by_dividing(grad);
            }
            // What overflows in f32 may not in f64.
            let composed = |x: &Tensor| match x.dtype() {
                DType::F32 if !is_second => again(&x.to_dtype(DType::F64)).to_dtype(DType::F32),
                _ => composed(x),
            };
            let found = by_composing(&|x| composed(&x[0]), grad, &x).pop().flatten();
            found.expect("a product depends on its factors")
        };
        Operation::new(name, value).rule(self, rule).finish()
    }

    #[track_caller]
    fn product_by_halves(&self, plan: &Plan) -> Tensor {
        let (rows, padding) = (
            self.rows_of(plan),
            plan.count.next_power_of_two() - plan.count,
        );
        let ones = self
            .number(1.0, self.dtype())
            .expand([rows.length(0), padding]);
        let mut rows = Tensor::cat(&[rows, ones], 1);
        if !rows.dtype().is_float() {
            while rows.length(1) > 1 {
                let [front, back] = halves(&rows);
                rows = front * back;
            }
            return rows.reshape(&plan.shape);
        }
        let mut product = Scaled::new(&rows.detach());
        while let Some([front, back]) = product.halves() {
            product = front.times(&back);
        }
        let saved = rows.clone();
        Operation::new("prod", product.value())
            .rule(&rows, move |grad| {
                grad * Scaled::new(&saved).others().value()
            })
            .finish()
            .reshape(&plan.shape)
    }
}

impl Tensor {
    /// Running products along `axis`. Bytes and truth values are multiplied as i64.
    #[track_caller]
    pub fn cumprod(&self, axis: impl Int) -> Tensor {
        let _name = profile::operation("cumprod");
        let (axis, x) = (self.axis("accumulate", axis), self.numbers());
        let fused = unrecorded(Fusion::Cumprod { axis }, &[&x.detach().with_an_axis()]);
        let Some([products]) = fused.filter(|[it]| x.dims() > 0 && x.stayed_in_range(it, axis))
        else {
            return x.cumprod_by_rounds(axis);
        };
        let (value, saved) = (products.clone(), x.clone());
        let by_dividing =
            move |grad: &Tensor| (grad * &products).flip(axis).cumsum(axis).flip(axis) / &saved;
        x.with_shortcut(
            "cumprod",
            value,
            by_dividing,
            move |x| x.cumprod(axis),
            move |x| x.cumprod_by_rounds(axis),
        )
    }

    /// Whether none of this tensor's running `products` can have left the range of an f64 and come back.
    fn stayed_in_range(&self, products: &Tensor, axis: usize) -> bool {
        let within = |x: &Tensor, low: f64, high: f64| {
            let size = x.detach().abs();
            size.amin(..).item() >= low && size.amax(..).item() <= high
        };
        !self.dtype().is_float()
            || within(&products.select(axis, -1), f64::MIN_POSITIVE, f64::MAX)
            || within(self, 0.0, 1.0)
            || within(self, 1.0, f64::MAX)
    }

    #[track_caller]
    fn cumprod_by_rounds(&self, axis: usize) -> Tensor {
        let (mut x, length) = (self.clone(), self.length(axis));
        // A Hillis-Steele scan: each round doubles how far back every product reaches.
        let rounds = (0..length.next_power_of_two().ilog2()).map(|round| 1 << round);
        let shifted = |x: &Tensor, by: usize, filler: f64| {
            let front = x.narrow(axis, 0, by).full_like(filler);
            Tensor::cat(&[front, x.narrow(axis, 0, length - by)], axis)
        };
        if !x.dtype().is_float() || length < 2 {
            rounds.for_each(|by| x = &x * shifted(&x, by, 1.0));
            return x;
        }
        let product = rounds.fold(Scaled::new(&x), |product, by| {
            product.times(&Scaled {
                mantissa: shifted(&product.mantissa, by, 1.0),
                exponent: shifted(&product.exponent, by, 0.0),
            })
        });
        product.value()
    }
}

fn halves(rows: &Tensor) -> [Tensor; 2] {
    let half = rows.length(1) / 2;
    [0, half].map(|start| rows.narrow(1, start, half))
}

/// Rows of `mantissa × 4^exponent`. Any two mantissas can be multiplied with no overflow or underflow.
struct Scaled {
    mantissa: Tensor,
    /// Whole numbers, in the same type. They have no gradient.
    exponent: Tensor,
}

impl Scaled {
    fn new(x: &Tensor) -> Self {
        let size = x.detach().abs();
        // Most numbers can stay as they are, but finding that out would make a GPU wait.
        if !x.device().is_gpu()
            && x.size() > 0
            && size.amin(..).item() > 1e-15
            && size.amax(..).item() < 1e15
        {
            let exponent = x.number(0.0, x.dtype()).expand(x.shape());
            return Self {
                mantissa: x.clone(),
                exponent,
            };
        }
        let log = size.log() / 4_f64.ln();
        let log = in_range(&log.abs().lt(f64::INFINITY).if_else(&log, 0.0));
        // A sum this large has no bits for a fraction.
        let rounder = if x.dtype() == DType::F32 {
            3_u64 << 22
        } else {
            3 << 51
        } as f64;
        let exponent = (log + rounder) - rounder;
        Self {
            mantissa: x * four_to(&-&exponent),
            exponent,
        }
    }

    fn value(&self) -> Tensor {
        let first = in_range(&self.exponent);
        &self.mantissa * four_to(&in_range(&(&self.exponent - &first))) * four_to(&first)
    }

    fn times(&self, other: &Self) -> Self {
        let Self { mantissa, exponent } = Self::new(&(&self.mantissa * &other.mantissa));
        Self {
            mantissa,
            exponent: exponent + &self.exponent + &other.exponent,
        }
    }

    fn halves(&self) -> Option<[Self; 2]> {
        let (mantissas, exponents) = (halves(&self.mantissa), halves(&self.exponent));
        let half = |i: usize| Self {
            mantissa: mantissas[i].clone(),
            exponent: exponents[i].clone(),
        };
        (self.mantissa.length(1) > 1).then(|| [0, 1].map(half))
    }

    /// For each element, the product of the others in its row.
    fn others(&self) -> Self {
        let Some([front, back]) = self.halves() else {
            return Self::new(&self.mantissa.ones_like());
        };
        let other_pairs = front.times(&back).others();
        let [front, back] = [back, front].map(|partner| other_pairs.times(&partner));
        Self {
            mantissa: Tensor::cat(&[front.mantissa, back.mantissa], 1),
            exponent: Tensor::cat(&[front.exponent, back.exponent], 1),
        }
    }
}

/// The nearest exponent whose power of 4 is a normal number.
fn in_range(exponent: &Tensor) -> Tensor {
    let most = if exponent.dtype() == DType::F32 {
        63.0
    } else {
        511.0
    };
    exponent.minimum(most).maximum(-most)
}

fn four_to(exponent: &Tensor) -> Tensor {
    exponent.number(4.0, exponent.dtype()).pow(exponent)
}
