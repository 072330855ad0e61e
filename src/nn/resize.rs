//! Layers that change the size of images, and have no parameters.

use super::Layer;
use super::copy::stateless;
use crate::tensor::{Interpolation, PerAxis, Tensor};

/// The layer that enlarges images by a whole factor, with [`Tensor::interpolate`].
///
/// ```
/// # use matchstick::prelude::*;
/// let layer = Upsample::new(2).mode(Interpolation::Bilinear);
/// assert_eq!(layer.forward(&Tensor::ones([4, 3, 5, 7])).shape(), [4, 3, 10, 14]);
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Upsample {
    factor: [usize; 2],
    mode: Interpolation,
}

impl Upsample {
    /// A layer that repeats each pixel `factor` times on each axis.
    pub fn new(factor: impl PerAxis<2>) -> Self {
        Self {
            factor: factor.per_axis(),
            mode: Interpolation::Nearest,
        }
    }

    /// Sets how a new pixel is found.
    pub fn mode(mut self, mode: Interpolation) -> Self {
        self.mode = mode;
        self
    }
}

stateless!(Upsample);

impl Layer for Upsample {
    #[track_caller]
    fn forward(&self, input: &Tensor) -> Tensor {
        // An input with too few axes is left for `interpolate` to explain.
        let sides = input.shape().last_chunk().unwrap_or(&[1, 1]);
        let size = [0, 1].map(|a| sides[a].saturating_mul(self.factor[a]));
        input.interpolate(size, self.mode)
    }
}

/// The layer that applies [`Tensor::adaptive_avg_pool2d`].
#[derive(Clone, Copy, Debug)]
pub struct AdaptiveAvgPool2d([usize; 2]);

impl AdaptiveAvgPool2d {
    /// A layer whose output has this height and width.
    pub fn new(size: impl PerAxis<2>) -> Self {
        Self(size.per_axis())
    }
}

stateless!(AdaptiveAvgPool2d);

impl Layer for AdaptiveAvgPool2d {
    #[track_caller]
    fn forward(&self, input: &Tensor) -> Tensor {
        input.adaptive_avg_pool2d(self.0)
    }
}
