//! Partial results of a reduction, and how they combine.

use super::formulas::{Real, maximum, minimum};
use crate::tensor_ops::simd::{LANES, fold, vectorized};

/// How the elements of an expression are combined. Any NaN among them makes the result NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reduce {
    /// The sum, which is 0 for no elements. It is kept in f64, and its error does not grow with
    /// their number.
    Sum,
    /// The sum over the count, which is NaN for no elements.
    Mean,
    /// The least. There must be an element.
    Min,
    /// The greatest. There must be an element.
    Max,
}

/// The result so far.
#[derive(Clone, Copy, Default)]
pub(super) struct Total {
    value: f64,
    /// What rounding has dropped from a sum.
    lost: f64,
}

impl Total {
    /// Adds `x`, and finds exactly what the addition drops, by Knuth's two-sum.
    #[inline(always)]
    fn add(&mut self, x: f64) {
        let sum = self.value + x;
        let from_x = sum - self.value;
        self.lost += (self.value - (sum - from_x)) + (x - from_x);
        self.value = sum;
    }
}

impl Reduce {
    /// The total of no elements.
    pub(super) fn start(self) -> Total {
        let value = match self {
            Self::Sum | Self::Mean => 0.0,
            Self::Min => f64::INFINITY,
            Self::Max => f64::NEG_INFINITY,
        };
        Total { value, lost: 0.0 }
    }

    /// Brings `other` into `total`.
    #[inline(always)]
    pub(super) fn merge(self, total: &mut Total, other: Total) {
        self.include(total, other.value);
        total.lost += other.lost;
    }

    /// The result, if `total` is of `count` elements.
    pub(super) fn finish(self, total: Total, count: usize) -> f64 {
        // Once a sum is infinite, what it has lost is NaN and means nothing.
        let value = if total.lost.is_nan() {
            total.value
        } else {
            total.value + total.lost
        };
        match self {
            Self::Mean => value / count as f64,
            _ => value,
        }
    }

    /// Brings `values`, seen as `[outer, length, inner]`, into `totals`, seen as `[outer, inner]`.
    pub(super) fn fold<T: Real>(self, totals: &mut [Total], values: &[T], inner: usize) {
        let length = values.len() / totals.len();
        let groups = (totals.chunks_mut(inner)).zip(values.chunks(length * inner));
        vectorized(
            #[inline(always)]
            || {
                for (totals, values) in groups {
                    match totals {
                        [total] => self.fold_run(total, values),
                        _ => self.fold_rows(totals, values),
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn include(self, total: &mut Total, x: f64) {
        match self {
            Self::Sum | Self::Mean => total.add(x),
            Self::Min => total.value = minimum(total.value, x),
            Self::Max => total.value = maximum(total.value, x),
        }
    }

    #[inline(always)]
    fn fold_rows<T: Real>(self, totals: &mut [Total], rows: &[T]) {
        for row in rows.chunks(totals.len()) {
            for (total, &x) in totals.iter_mut().zip(row) {
                self.include(total, x.into());
            }
        }
    }

    #[inline(always)]
    fn fold_run<T: Real>(self, total: &mut Total, values: &[T]) {
        /// So few additions lose little, and need no correction.
        const STRETCH: usize = 1024;
        let start = self.start().value;
        for values in values.chunks(STRETCH) {
            let (pair, widen) = ([values, values], |x: T, _| x.into());
            let partial = match self {
                Self::Sum | Self::Mean => fold::<LANES, T, f64>(pair, start, widen, |x, y| x + y),
                Self::Min => fold::<LANES, T, f64>(pair, start, widen, minimum),
                Self::Max => fold::<LANES, T, f64>(pair, start, widen, maximum),
            };
            self.include(total, partial);
        }
    }
}
