//! What is known on the CPU about the integers in an array on the GPU.
//!
//! A kernel cannot report an error, and reading an array back would stall the GPU. So each array of
//! integers carries bounds, measured when it is uploaded and worked out for each result. They nearly
//! always prove an index good, or a result small enough for 32 bits. Only when they do not is the
//! array measured again.

use super::GpuArray;
use crate::tensor_ops::{BinaryOp, DType, Reduction};

/// An f64 holds every i32 exactly, and no formula here can overflow one unnoticed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Interval {
    pub low: f64,
    pub high: f64,
}

const HELD: &str = "the GPU, which holds an i64 in 32 bits";

impl Interval {
    /// For floats, and for arrays with no elements.
    pub const UNUSED: Self = Self::up_to(0);

    pub const fn up_to(high: usize) -> Self {
        Self {
            low: 0.0,
            high: high as f64,
        }
    }

    /// The least and the greatest of `integers`, which must all fit.
    #[track_caller]
    pub fn around(integers: impl Iterator<Item = i64>) -> Self {
        let mut bounds = None::<Self>;
        for integer in integers {
            assert!(
                i32::try_from(integer).is_ok(),
                "cannot put {integer} on {HELD}"
            );
            let own = Self {
                low: integer as f64,
                high: integer as f64,
            };
            bounds = Some(bounds.map_or(own, |others| others.with(own)));
        }
        bounds.unwrap_or(Self::UNUSED)
    }

    /// The bounds of what may come from either.
    pub fn with(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
        }
    }

    pub fn within(self, other: Self) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    fn fits(self) -> bool {
        self.within(Self {
            low: i32::MIN.into(),
            high: i32::MAX.into(),
        })
    }

    /// Of a sum of up to `count` such numbers.
    pub fn summed(self, count: usize) -> Self {
        self.combined(BinaryOp::Mul, Self::up_to(count))
    }

    pub fn combined(self, op: BinaryOp, other: Self) -> Self {
        let formula = match op {
            BinaryOp::Add => |x, y| x + y,
            BinaryOp::Sub => |x, y| x - y,
            BinaryOp::Mul => |x, y| x * y,
            BinaryOp::Maximum => f64::max,
            BinaryOp::Minimum => f64::min,
            BinaryOp::Pow => {
                let high = self.high.max(-self.low).max(1.0).powf(other.high.max(0.0));
                return Self {
                    low: if self.low < 0.0 { -high } else { 0.0 },
                    high,
                };
            }
            BinaryOp::Remainder => return other.with(Self::up_to(0)),
            BinaryOp::Div | BinaryOp::Atan2 => unreachable!("these make floats of integers first"),
        };
        let corners = [self.low, self.high].map(|x| [other.low, other.high].map(|y| formula(x, y)));
        let corners = corners
            .as_flattened()
            .iter()
            .map(|&low| Self { low, high: low });
        corners.reduce(Self::with).expect("there are four")
    }

    /// What `rule` says of a result of integers, given the bounds of its `inputs`. It must fit.
    pub fn of_result<const N: usize>(
        inputs: [&GpuArray; N],
        rule: impl Fn([Self; N]) -> Self,
    ) -> Self {
        if inputs[0].dtype.is_float() {
            return Self::UNUSED;
        }
        let known = rule(inputs.map(|x| x.bounds));
        if known.fits() {
            return known;
        }
        let Self { low, high } = rule(inputs.map(Self::measure));
        assert!(
            Self { low, high }.fits(),
            "cannot compute integers that may be from {low} to {high} on {HELD}"
        );
        Self { low, high }
    }

    /// The least and the greatest element of `x`, without their fractions. This waits for the GPU.
    pub fn measure(x: &GpuArray) -> Self {
        if x.size() == 0 {
            return Self::UNUSED;
        }
        let [low, high] = [Reduction::Min, Reduction::Max].map(|op| {
            let extreme = (0..x.shape().len()).fold(x.clone(), |x, axis| x.reduced(op, axis));
            match x.dtype {
                DType::F32 => f64::from(extreme.download().typed::<f32>().storage()[0].trunc()),
                _ => extreme
                    .converted(DType::I64)
                    .download()
                    .typed::<i64>()
                    .storage()[0] as f64,
            }
        });
        assert!(
            Self { low, high }.fits(),
            "cannot make integers of {low} to {high} on {HELD}"
        );
        Self { low, high }
    }
}
