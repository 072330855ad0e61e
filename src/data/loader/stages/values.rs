//! Stages that change each element, and leave it where it is.

use crate::data::loader::{Draws, Form, Row, RowMut, Stage, StageError};
use crate::tensor_ops::simd::vectorized;
use crate::tensor_ops::{DType, Element, with_type};

/// Converts the elements to another type, as [`to_dtype`](crate::tensor::Tensor::to_dtype) does.
#[derive(Clone, Copy, Debug)]
pub struct Cast(pub DType);

impl Stage for Cast {
    fn declare(&self, input: &Form) -> Result<Form, StageError> {
        Ok(Form::new(input.shape.clone(), self.0))
    }

    fn fill(
        &self,
        input: Row,
        output: RowMut,
        _: &mut [u8],
        _: &mut Draws,
    ) -> Result<(), StageError> {
        with_type!(input.form().dtype, T => {
            with_type!(self.0, U => cast::<T, U>(input.elements(), output.elements()))
        });
        Ok(())
    }
}

fn cast<T: Element, U: Element>(input: &[T], output: &mut [U]) {
    for (to, &from) in output.iter_mut().zip(input) {
        *to = from.cast();
    }
}

/// Turns each `x` into `(x - mean) / deviation`, in f32.
///
/// It takes any element type, so bytes need no [`Cast`] first, and are read only once.
#[derive(Clone, Debug)]
pub struct Normalize {
    /// A mean and a deviation for each channel, or one pair for all.
    channels: Vec<[f32; 2]>,
}

impl Normalize {
    /// Uses one mean and deviation for every element. `new(0.0, 255.0)` takes bytes to 0 to 1.
    pub fn new(mean: f64, deviation: f64) -> Self {
        Self::per_channel([mean], [deviation])
    }

    /// Uses a mean and a deviation for each index of a sample's first axis.
    pub fn per_channel<const N: usize>(means: [f64; N], deviations: [f64; N]) -> Self {
        let pair = |channel: usize| [means[channel] as f32, deviations[channel] as f32];
        let channels = (0..N).map(pair).collect();
        Self { channels }
    }
}

impl Stage for Normalize {
    fn declare(&self, input: &Form) -> Result<Form, StageError> {
        let channels = self.channels.len();
        if channels != 1 && input.shape.first() != Some(&channels) {
            let reason = format!("its first axis is not of {channels} channels");
            return Err(format!("cannot normalise {input}: {reason}").into());
        }
        for &[mean, deviation] in &self.channels {
            if !(mean.is_finite() && deviation.is_normal() && deviation > 0.0) {
                let both = format!("a mean of {mean} and a deviation of {deviation}");
                return Err(format!("cannot normalise with {both}").into());
            }
        }
        Ok(Form::new(input.shape.clone(), DType::F32))
    }

    fn fill(
        &self,
        input: Row,
        output: RowMut,
        _: &mut [u8],
        _: &mut Draws,
    ) -> Result<(), StageError> {
        let (channels, output) = (&self.channels, output.elements());
        with_type!(input.form().dtype, T => normalize::<T>(channels, input.elements(), output));
        Ok(())
    }
}

fn normalize<T: Element>(channels: &[[f32; 2]], input: &[T], output: &mut [f32]) {
    let plane = input.len() / channels.len().max(1);
    for (channel, &[mean, deviation]) in channels.iter().enumerate() {
        let (start, scale) = (channel * plane, deviation.recip());
        let (input, output) = (&input[start..][..plane], &mut output[start..][..plane]);
        vectorized(
            #[inline(always)]
            move || {
                for (to, &from) in output.iter_mut().zip(input) {
                    *to = (from.cast::<f32>() - mean) * scale;
                }
            },
        );
    }
}
