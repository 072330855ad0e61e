//! Depthwise convolution, in which each channel has a kernel to itself.
//!
//! There are no channels to sum over, so it is no matrix product. On [`Planes`], each tap reads one
//! contiguous stretch of the image, and the output is a weighted sum of those stretches.

use super::conv::Convolution;
use super::planes::Planes;
use super::{GRAIN, buffers, reduce, thread_pool, vectorized};
use crate::tensor_data::Storage;
use crate::tensor_ops::Array;
use crate::tensor_ops::cpu::Matrix;
use crate::tensor_ops::simd::sum_of_pairs;

/// How many sums are made at once, so that no addition waits for the one before.
const WIDTH: usize = 64;
/// The most taps in one running total.
const MOST_TAPS: usize = 256;

pub struct Kernel {
    conv: Convolution,
    planes: Planes,
    /// Where each tap's stretch begins.
    taps: Vec<usize>,
    /// The elements of one channel of the input, and of the output.
    pixels: usize,
    places: usize,
}

impl Kernel {
    /// `None` if `conv` is not depthwise, or does not suit [`Planes`].
    pub fn new(conv: &Convolution) -> Option<Self> {
        let ([_, channels, height, width], [_, outputs, down, across]) = (conv.input, conv.output);
        let taps: usize = conv.sliding.window.size.iter().product();
        if channels != conv.groups || outputs != conv.groups || taps > MOST_TAPS {
            return None;
        }
        let planes = Planes::new(conv.sliding, [height, width])?;
        Some(Self {
            conv: *conv,
            taps: planes.taps(),
            planes,
            pixels: height * width,
            places: down * across,
        })
    }

    /// Zeros, with room for the last sums to overhang `length`.
    fn zeros(length: usize) -> Storage<f32> {
        let mut zeros = buffers::take(length + WIDTH);
        zeros.fill(0.0);
        zeros
    }

    /// How many channels of an image make a job.
    fn job(&self) -> usize {
        GRAIN.div_ceil(self.pixels)
    }

    /// Copies one channel's `grads` to `spaced`, with the spare places between their rows.
    fn space(&self, grads: &[f32], number: usize, spaced: &mut [f32]) {
        let own = &grads[number * self.places..][..self.places];
        Matrix::dense(own, self.conv.output[3]).copy_to(spaced, self.planes.pitch);
    }

    pub fn output(&self, images: &[f32], weights: &[f32], bias: Option<&[f32]>) -> Array {
        let (planes, [_, channels, down, across]) = (&self.planes, self.conv.output);
        buffers::array(&self.conv.output, |out| {
            thread_pool::pieces(out, self.job() * self.places, |first, out| {
                let (mut dealt, mut sums) =
                    (Self::zeros(planes.size()), Self::zeros(planes.span()));
                for (number, out) in (first / self.places..).zip(out.chunks_mut(self.places)) {
                    let (channel, image) = (number % channels, &images[number * self.pixels..]);
                    planes.deal(image, &mut dealt);
                    let taps = self
                        .taps
                        .iter()
                        .copied()
                        .zip(&weights[channel * self.taps.len()..]);
                    let start = bias.map_or(0.0, |bias| bias[channel]);
                    weighted_sum(&dealt, taps, start, &mut sums);
                    let sums = Matrix {
                        storage: &sums[..],
                        shape: [down, across],
                        strides: [planes.pitch, 1],
                    };
                    sums.copy_to(out, across);
                }
            });
        })
    }

    /// A tap read pixel `p + tap` at place `p`, so pixel `q` gets its weight times place `q − tap`.
    pub fn input_gradient(&self, grads: &[f32], weights: &[f32]) -> Storage<f32> {
        let (planes, plane) = (&self.planes, self.planes.plane());
        let mut found = buffers::take(self.conv.input.iter().product());
        thread_pool::pieces(&mut found, self.job() * self.pixels, |first, out| {
            let (mut spaced, mut dealt) = (Self::zeros(2 * plane), Self::zeros(planes.size()));
            for (number, image) in (first / self.pixels..).zip(out.chunks_mut(self.pixels)) {
                self.space(grads, number, &mut spaced[plane..]);
                let weights = &weights[number % self.conv.groups * self.taps.len()..];
                for start in (0..planes.size()).step_by(plane) {
                    let own = self
                        .taps
                        .iter()
                        .zip(weights)
                        .filter(|(tap, _)| (start..start + plane).contains(tap));
                    let taps = own.map(|(tap, weight)| (start + plane - tap, weight));
                    weighted_sum(&spaced, taps, 0.0, &mut dealt[start..][..plane + WIDTH]);
                }
                planes.collect(&dealt, image);
            }
        });
        found
    }

    pub fn weight_gradient(&self, grads: &[f32], images: &[f32]) -> Storage<f32> {
        let (planes, taps, [batch, channels, ..]) =
            (&self.planes, self.taps.len(), self.conv.input);
        let mut by_image = buffers::take(batch * channels * taps);
        thread_pool::pieces(&mut by_image, self.job() * taps, |first, out| {
            let (mut dealt, mut spaced) = (Self::zeros(planes.size()), Self::zeros(planes.span()));
            for (number, out) in (first / taps..).zip(out.chunks_mut(taps)) {
                planes.deal(&images[number * self.pixels..], &mut dealt);
                self.space(grads, number, &mut spaced);
                let spaced = &spaced[..planes.span().next_multiple_of(WIDTH / 2)];
                vectorized!(for (out, &tap) in out.iter_mut().zip(&self.taps) {
                    *out = sum_of_pairs(spaced, &dealt[tap..][..spaced.len()], |grad, x| grad * x);
                });
            }
        });
        let mut found = buffers::take(channels * taps);
        reduce::sum(&by_image, batch, channels * taps, &mut found);
        found
    }
}

/// Sets each whole [`WIDTH`] of `out` to `start`, plus each weight times the stretch from its offset.
fn weighted_sum<'a>(
    stretches: &[f32],
    taps: impl Iterator<Item = (usize, &'a f32)> + Clone,
    start: f32,
    out: &mut [f32],
) {
    vectorized!(
        for (number, out) in out.as_chunks_mut::<WIDTH>().0.iter_mut().enumerate() {
            let mut sums = [start; WIDTH];
            for (offset, &weight) in taps.clone() {
                let stretch = &stretches[number * WIDTH + offset..][..WIDTH];
                for lane in 0..WIDTH {
                    sums[lane] = stretch[lane].mul_add(weight, sums[lane]);
                }
            }
            *out = sums;
        }
    );
}
