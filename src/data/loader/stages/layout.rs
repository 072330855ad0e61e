//! Stages that move the elements of a sample, and keep them all.

use crate::data::loader::{Draws, Form, Row, RowMut, Stage, StageError};
use crate::tensor_ops::with_type;

/// Turns `[height, width, channels]`, as files hold images, into `[channels, height, width]`.
///
/// The other stages and the layers expect the second, so this goes straight after decoding.
#[derive(Clone, Copy, Debug)]
pub struct ChannelsFirst;

impl Stage for ChannelsFirst {
    fn declare(&self, input: &Form) -> Result<Form, StageError> {
        let [height, width, channels] = input.shape[..] else {
            let reason = "it is not [height, width, channels]";
            return Err(format!("cannot put the channels of {input} first: {reason}").into());
        };
        Ok(Form::new([channels, height, width], input.dtype))
    }

    fn fill(
        &self,
        input: Row,
        output: RowMut,
        _: &mut [u8],
        _: &mut Draws,
    ) -> Result<(), StageError> {
        let Form { shape, dtype } = input.form();
        with_type!(dtype, T => transpose::<T>(input.elements(), output.elements(), shape[2]));
        Ok(())
    }
}

fn transpose<T: Copy>(input: &[T], output: &mut [T], channels: usize) {
    if input.is_empty() {
        return;
    }
    for (channel, plane) in output.chunks_exact_mut(input.len() / channels).enumerate() {
        for (to, pixel) in plane.iter_mut().zip(input.chunks_exact(channels)) {
            *to = pixel[channel];
        }
    }
}

/// Mirrors some samples along their last axis, which is left to right for an image.
#[derive(Clone, Copy, Debug)]
pub struct RandomFlip {
    probability: f64,
}

impl RandomFlip {
    /// Mirrors each sample with this probability, from 0 to 1.
    pub fn new(probability: f64) -> Self {
        Self { probability }
    }
}

impl Stage for RandomFlip {
    fn declare(&self, input: &Form) -> Result<Form, StageError> {
        if !(0.0..=1.0).contains(&self.probability) {
            return Err(format!(
                "a flip's probability of {} is not from 0 to 1",
                self.probability
            )
            .into());
        }
        if input.shape.is_empty() {
            return Err(format!("cannot flip {input}: it has no axes").into());
        }
        Ok(input.clone())
    }

    fn fill(
        &self,
        input: Row,
        output: RowMut,
        _: &mut [u8],
        draws: &mut Draws,
    ) -> Result<(), StageError> {
        let Form { shape, dtype } = input.form();
        let (width, flips) = (shape[shape.len() - 1], draws.uniform() < self.probability);
        with_type!(dtype, T => {
            let output = output.elements::<T>();
            output.copy_from_slice(input.elements());
            if flips && width > 0 {
                output.chunks_exact_mut(width).for_each(<[T]>::reverse);
            }
        });
        Ok(())
    }
}
