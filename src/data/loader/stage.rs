//! One step of a pipeline.

use super::{Draws, Form, Row, RowMut, StageError};

/// Turns one sample into another, in memory that it declared and the loader provides.
///
/// All workers share one stage, and meet the samples in no set order. So that results can be
/// repeated, what it writes should depend only on its input and its draws.
///
/// ```
/// use matchstick::data::loader::{Draws, Form, Row, RowMut, Stage, StageError};
/// use matchstick::prelude::*;
///
/// struct Negative;
///
/// impl Stage for Negative {
///     fn declare(&self, input: &Form) -> Result<Form, StageError> {
///         match input.dtype {
///             DType::U8 => Ok(input.clone()),
///             _ => Err(format!("cannot take the negative of {input}: it is not bytes").into()),
///         }
///     }
///
///     fn fill(&self, input: Row, output: RowMut, _: &mut [u8], _: &mut Draws) -> Result<(), StageError> {
///         for (to, from) in output.elements::<u8>().iter_mut().zip(input.elements::<u8>()) {
///             *to = 255 - from;
///         }
///         Ok(())
///     }
/// }
/// ```
pub trait Stage: Send + Sync + 'static {
    /// The form of the output for an input of this form. It is asked when a loader is made.
    ///
    /// # Errors
    ///
    /// If the stage cannot take such an input.
    fn declare(&self, input: &Form) -> Result<Form, StageError>;

    /// How many bytes of working memory it needs beside its output, for an input that it accepts.
    fn scratch_bytes(&self, _input: &Form) -> usize {
        0
    }

    /// Hears which samples the next batch has, if it is a pipeline's first stage. It may fetch them
    /// ahead, but what it then writes must not depend on that.
    fn prepare(&self, _samples: &[usize]) {}

    /// Writes every element of `output`, which may still hold an earlier sample.
    ///
    /// `input` and `output` have the forms that were declared. `scratch` has at least
    /// [`scratch_bytes`](Self::scratch_bytes) bytes, which may hold anything.
    ///
    /// # Errors
    ///
    /// If this sample is bad. The error ends the epoch.
    fn fill(
        &self,
        input: Row,
        output: RowMut,
        scratch: &mut [u8],
        draws: &mut Draws,
    ) -> Result<(), StageError>;
}
