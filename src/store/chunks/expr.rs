//! An expression as a list of steps.

use std::collections::HashMap;
use std::fmt;

use super::ChunkSource;
use super::error::{ChunkError, refuse_unless};
use super::formulas::{BinaryFn, UnaryFn};
use crate::tensor_data::checked_size;
use crate::tensor_ops::DType;

/// An elementwise formula over sources of one shape. Building it reads and computes nothing.
///
/// It takes `+`, `-`, `*` and `/`, with numbers on either side. A source or a part that appears
/// twice is read or computed once. There is no broadcasting, and there are no gradients.
///
/// ```
/// use matchstick::prelude::*;
/// use matchstick::store::chunks::{EvalOptions, Expr, Reduce};
///
/// let (a, b) = (Tensor::new([3., 5.]), Tensor::new([4., 12.]));
/// let (a, b) = (Expr::source(&a), Expr::source(&b));
/// let length = (&a * &a + b.pow(2.0)).sqrt();
/// assert_eq!(length.reduce_all(Reduce::Sum, &EvalOptions::default())?, 18.0);
/// # Ok::<(), matchstick::store::chunks::ChunkError>(())
/// ```
#[derive(Clone)]
pub struct Expr<'a> {
    pub(super) sources: Vec<&'a dyn ChunkSource>,
    /// Each comes after its operands, and the last is the result. No two are the same.
    pub(super) steps: Vec<Step>,
}

/// One value in an expression. Its operands are named by their positions among the steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Step {
    /// The source with this position.
    Source(usize),
    /// The f64 with these bits.
    Number(u64),
    Unary(UnaryFn, [usize; 1]),
    Binary(BinaryFn, [usize; 2]),
    IfElse([usize; 3]),
}

impl Step {
    pub fn operands(&mut self) -> &mut [usize] {
        match self {
            Self::Source(_) | Self::Number(_) => &mut [],
            Self::Unary(_, operands) => operands,
            Self::Binary(_, operands) => operands,
            Self::IfElse(operands) => operands,
        }
    }
}

impl<'a> Expr<'a> {
    /// The elements of `source`.
    pub fn source(source: &'a dyn ChunkSource) -> Self {
        Self {
            sources: vec![source],
            steps: vec![Step::Source(0)],
        }
    }

    /// The shape of the result.
    ///
    /// # Errors
    ///
    /// If the sources differ in shape, or there are none.
    pub fn shape(&self) -> Result<Vec<usize>, ChunkError> {
        refuse_unless!(
            !self.sources.is_empty(),
            "cannot evaluate numbers alone: an expression takes its shape from a source"
        );
        let shape = self.sources[0].shape();
        for other in self.sources.iter().map(|source| source.shape()) {
            refuse_unless!(
                other == shape,
                "cannot combine sources of {shape:?} and {other:?}: their shapes differ"
            );
        }
        checked_size(shape)?;
        Ok(shape.to_vec())
    }

    /// The type that it is computed in: f64 if any source holds f64 or i64, and otherwise f32.
    pub fn dtype(&self) -> DType {
        let mut dtypes = self.sources.iter().map(|source| source.dtype());
        if dtypes.any(|dtype| matches!(dtype, DType::F64 | DType::I64)) {
            DType::F64
        } else {
            DType::F32
        }
    }

    /// The steps of all the `operands`, and then the one that `last` makes of their results.
    pub(super) fn join<const N: usize>(
        operands: [&Self; N],
        last: impl FnOnce([usize; N]) -> Step,
    ) -> Self {
        let mut joined = Self {
            sources: Vec::new(),
            steps: Vec::new(),
        };
        let mut known = HashMap::new();
        let results = operands.map(|operand| joined.absorb(operand, &mut known));
        joined.steps.push(last(results));
        joined
    }

    /// Adds those steps of `other` that are not yet `known`, and says where its result is.
    fn absorb(&mut self, other: &Self, known: &mut HashMap<Step, usize>) -> usize {
        let mut moved_to = Vec::new();
        for mut step in other.steps.iter().copied() {
            if let Step::Source(position) = &mut step {
                *position = self.position_of(other.sources[*position]);
            }
            for operand in step.operands() {
                *operand = moved_to[*operand];
            }
            moved_to.push(*known.entry(step).or_insert_with(|| {
                self.steps.push(step);
                self.steps.len() - 1
            }));
        }
        moved_to[other.steps.len() - 1]
    }

    /// Where `source` is among the sources, once it has been added if it is new.
    fn position_of(&mut self, source: &'a dyn ChunkSource) -> usize {
        let same = |&known: &&dyn ChunkSource| std::ptr::eq(known, source);
        self.sources.iter().position(same).unwrap_or_else(|| {
            self.sources.push(source);
            self.sources.len() - 1
        })
    }
}

impl From<f64> for Expr<'_> {
    fn from(number: f64) -> Self {
        Self {
            sources: Vec::new(),
            steps: vec![Step::Number(number.to_bits())],
        }
    }
}

impl<'a> From<&Expr<'a>> for Expr<'a> {
    fn from(expr: &Self) -> Self {
        expr.clone()
    }
}

impl fmt::Debug for Expr<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Expr").field(&self.steps).finish()
    }
}
