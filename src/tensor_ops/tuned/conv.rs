//! Convolution and its two gradients, each as an implicit [`Product`].
//!
//! | To find | Rows | Steps | Columns |
//! | --- | --- | --- | --- |
//! | The output | Places | Input channels and taps | Output channels |
//! | The input's gradient | Pixels | Output channels and taps | Input channels |
//! | The weight's gradient | Input channels and taps | Places | Output channels |
//!
//! SIMD lanes run along the columns, so they are full however small an image is. A transposed
//! convolution is the same three with the first two exchanged.
//!
//! Three kinds would leave lanes idle or spend their time transposing, and go another way: [`depthwise`]
//! ones, 1 × 1 ones, and the input's gradient for a few channels, by [`col2im`].

use super::implicit::{BAND, Grid, JOBS, Product, fill, job_width};
use super::product::multiply;
use super::strided::dense;
use super::tile::Start;
use super::{
    GRAIN, MULTIPLY_ADDS, buffers, col2im, depthwise, join, reduce, thread_pool, vectorized,
};
use crate::tensor_data::{Storage, TensorData, try_room};
use crate::tensor_ops::cpu::Matrix;
use crate::tensor_ops::{Array, Sliding, Window};

type Data = TensorData<f32>;

/// The sizes of a convolution.
#[derive(Clone, Copy)]
pub struct Convolution {
    pub sliding: Sliding,
    pub groups: usize,
    /// `[batch, channels, height, width]`.
    pub input: [usize; 4],
    pub output: [usize; 4],
}

impl Convolution {
    /// `None` if there is so much padding that a padded copy would be mostly waste, or would not fit.
    pub fn new(sliding: Sliding, groups: usize, input: [usize; 4], outputs: usize) -> Option<Self> {
        let places = sliding.places([input[2], input[3]]);
        let is_compact = |a: usize| {
            sliding.padding[a] <= 2 * (input[2 + a] + places[a] * sliding.window.size[a])
        };
        let output = [input[0], outputs, places[0], places[1]];
        let [height, width] =
            [0, 1].map(|a| input[2 + a].saturating_add(sliding.padding[a].saturating_mul(2)));
        let has_room = || try_room::<f32>(&[input[0], input[1], height, width]).is_ok();
        ((0..2).all(is_compact) && has_room()).then_some(Self {
            sliding,
            groups,
            input,
            output,
        })
    }

    /// The input channels and the output channels of one group, and the taps.
    fn group(&self) -> [usize; 3] {
        let taps = self.sliding.window.size.iter().product();
        [
            self.input[1] / self.groups,
            self.output[1] / self.groups,
            taps,
        ]
    }

    /// Whether each place reads only its own pixel, and an image has enough of those to fill the lanes.
    fn is_pointwise(&self) -> bool {
        let (Sliding { window, padding }, pixels) = (self.sliding, self.input[2] * self.input[3]);
        (self.groups, window.size, window.stride, padding) == (1, [1; 2], [1; 2], [0; 2])
            && pixels >= 128
    }

    /// Where each place begins in the padded input, whose images are `[height, width]`, and where each
    /// channel's each tap reads from there.
    fn places_and_taps(&self, [height, width]: [usize; 2]) -> [Grid; 2] {
        let (
            Window {
                size,
                stride,
                dilation,
            },
            plane,
        ) = (self.sliding.window, height * width);
        let [batch, _, down, across] = self.output;
        [
            Grid::new(
                [batch, down, across],
                [
                    self.input[1] * plane,
                    stride[0].wrapping_mul(width),
                    stride[1],
                ],
            ),
            Grid::new(
                [self.group()[0], size[0], size[1]],
                [plane, dilation[0].wrapping_mul(width), dilation[1]],
            ),
        ]
    }

    pub fn output(&self, x: &Data, weight: &Data, bias: Option<&Data>) -> Array {
        let (weights, bias) = (dense(weight), bias.map(dense));
        if let Some(kernel) = depthwise::Kernel::new(self) {
            return kernel.output(&dense(x), &weights, bias.as_deref());
        }
        if self.is_pointwise() {
            let start = bias.as_deref().map_or(Start::Zero, Start::OfRow);
            return buffers::finish(
                mix_channels(Matrix::dense(&weights, self.input[1]), x, start),
                &self.output,
            );
        }
        let (padded, image) = padded(x, self.sliding.padding.map(|amount| [amount; 2]));
        let ([places, taps], [channels, outputs, _]) = (self.places_and_taps(image), self.group());
        let product = |group: usize| Product {
            left: &padded.storage()[padded.offset() + group * channels * image[0] * image[1]..],
            rows: places,
            left_steps: taps,
            right: &weights[group * outputs * taps.len()..],
            right_steps: Grid::new([1, 1, taps.len()], [0, 0, 1]),
            column_stride: taps.len(),
            steps: 0..taps.len(),
        };
        let sizes = [self.groups, outputs, self.output[2] * self.output[3]];
        buffers::array(&self.output, |out| {
            fill(&product, sizes, bias.as_deref(), out)
        })
    }

    /// `None` if a weight that is not finite met the zeros that stand for places outside the output.
    pub fn input_gradient(&self, grad: &Data, weight: &Data) -> Option<Array> {
        let weights = dense(weight);
        let found = match depthwise::Kernel::new(self) {
            Some(kernel) => kernel.input_gradient(&dense(grad), &weights),
            None if self.is_pointwise() => mix_channels(
                Matrix::dense(&weights, self.input[1]).transposed(),
                grad,
                Start::Zero,
            ),
            None => col2im::input_gradient(self, grad, &weights)
                .unwrap_or_else(|| self.by_phases(grad, &weights)),
        };
        let mut either = [&found[..], &weights];
        either.sort_by_key(|numbers| numbers.len());
        let is_sound = either.into_iter().any(all_finite);
        is_sound.then(|| buffers::finish(found, &self.input))
    }

    /// With a stride, only some taps ever read a given pixel. Pixels a stride apart are read by the same
    /// ones, so each such *phase* is a convolution of its own, of the gradient with those taps reversed.
    fn by_phases(&self, grad: &Data, weights: &[f32]) -> Storage<f32> {
        let (Sliding { window, padding }, [batch, all, height, width]) = (self.sliding, self.input);
        let margins = [0, 1].map(|a| {
            let (reach, stride) = ((window.size[a] - 1) * window.dilation[a], window.stride[a]);
            let last = (self.input[2 + a] - 1 + padding[a]) / stride;
            [
                reach.saturating_sub(padding[a]).div_ceil(stride),
                (last + 1).saturating_sub(self.output[2 + a]),
            ]
        });
        let ((padded, [rows, columns]), [channels, outputs, taps]) =
            (padded(grad, margins), self.group());
        let [downs, acrosses] = [0, 1].map(|a| {
            let pixels = 0..window.stride[a].min(self.input[2 + a]);
            Vec::from_iter(pixels.filter_map(|pixel| Phase::new(self, a, pixel, margins[a][0])))
        });
        let mut phases = Vec::new();
        for (y, x) in downs
            .iter()
            .flat_map(|y| acrosses.iter().map(move |x| (y, x)))
        {
            let sizes = [outputs, y.taps, x.taps];
            let product = |group: usize| Product {
                left: &padded.storage()[padded.offset() + group * outputs * rows * columns..],
                rows: Grid::new(
                    [batch, y.pixels, x.pixels],
                    [self.output[1] * rows * columns, columns, 1],
                ),
                left_steps: Grid {
                    first: y.place * columns + x.place,
                    sizes,
                    strides: [
                        rows * columns,
                        y.back.wrapping_mul(columns).wrapping_neg(),
                        x.back.wrapping_neg(),
                    ],
                },
                right: &weights[group * outputs * channels * taps..],
                right_steps: Grid {
                    first: y.tap * window.size[1] + x.tap,
                    sizes,
                    strides: [channels * taps, y.apart * window.size[1], x.apart],
                },
                column_stride: taps,
                steps: 0..outputs * y.taps * x.taps,
            };
            let mut found = buffers::take(batch * all * y.pixels * x.pixels);
            fill(
                &product,
                [self.groups, channels, y.pixels * x.pixels],
                None,
                &mut found,
            );
            if window.stride == [1, 1] {
                return found;
            }
            phases.push((y, x, found));
        }
        let (mut whole, plane) = (buffers::take(batch * all * height * width), height * width);
        thread_pool::pieces(
            &mut whole,
            GRAIN.next_multiple_of(plane),
            |first, planes| {
                planes.fill(0.0);
                for (number, out) in (first / plane..).zip(planes.chunks_mut(plane)) {
                    for (y, x, found) in &phases {
                        let rows = found[number * y.pixels * x.pixels..].chunks(x.pixels);
                        for (i, row) in (y.pixel..height).step_by(window.stride[0]).zip(rows) {
                            let out = &mut out[i * width + x.pixel..];
                            (0..x.pixels).for_each(|j| out[j * window.stride[1]] = row[j]);
                        }
                    }
                }
            },
        );
        whole
    }

    /// `None` if a pixel that is not finite may have met one of [`Planes`](super::planes::Planes)' spare places.
    pub fn weight_gradient(&self, grad: &Data, x: &Data, shape: &[usize]) -> Option<Array> {
        let grads = dense(grad);
        if let Some(kernel) = depthwise::Kernel::new(self) {
            let found = kernel.weight_gradient(&grads, &dense(x));
            return all_finite(&found).then(|| buffers::finish(found, shape));
        }
        let (padded, image) = padded(x, self.sliding.padding.map(|amount| [amount; 2]));
        let ([places, taps], [channels, outputs, _]) = (self.places_and_taps(image), self.group());
        let (plane, size) = (self.output[2] * self.output[3], self.output[1] * taps.len());
        // A small weight makes few jobs, so the places are shared out too, and the parts added after.
        let jobs = taps.len().div_ceil(BAND) * self.groups * outputs.div_ceil(job_width());
        let parts = JOBS
            .div_ceil(jobs)
            .min((size * places.len()).div_ceil(MULTIPLY_ADDS));
        let steps = places.len().div_ceil(parts);
        let parts = places.len().div_ceil(steps);
        let product = |number: usize| {
            let (part, group) = (number / self.groups, number % self.groups);
            Product {
                left: &padded.storage()[padded.offset() + group * channels * image[0] * image[1]..],
                rows: taps,
                left_steps: places,
                right: &grads[group * outputs * plane..],
                right_steps: Grid::new([1, self.output[0], plane], [0, self.output[1] * plane, 1]),
                column_stride: plane,
                steps: part * steps..places.len().min((part + 1) * steps),
            }
        };
        let mut partial = buffers::take(parts * size);
        fill(
            &product,
            [parts * self.groups, outputs, taps.len()],
            None,
            &mut partial,
        );
        Some(match parts {
            1 => buffers::finish(partial, shape),
            _ => buffers::array(shape, |out| reduce::sum(&partial, parts, size, out)),
        })
    }
}

/// A 1 × 1 convolution, which is a plain product of `weights` with each image of `x`.
fn mix_channels(weights: Matrix, x: &Data, start: Start) -> Storage<f32> {
    let (images, [outputs, inputs]) = (dense(x), weights.shape);
    let (batch, pixels) = (x.shape()[0], x.shape()[2] * x.shape()[3]);
    let mut all = buffers::take(batch * outputs * pixels);
    let jobs = all
        .chunks_mut(outputs * pixels)
        .zip(images.chunks(inputs * pixels));
    // Threads share a few images from within.
    thread_pool::each_if(batch >= JOBS, jobs, |(out, image)| {
        multiply(weights, Matrix::dense(image, pixels), start, out);
    });
    all
}

/// The sum of each channel of `grad`, which is the gradient for a bias.
pub fn bias_gradient(grad: &Data) -> Array {
    let (batch, channels) = (grad.shape()[0], grad.shape()[1]);
    let mut by_image = buffers::take(batch * channels);
    reduce::sum(&dense(grad), grad.size() / by_image.len(), 1, &mut by_image);
    buffers::array(&[channels], |out| {
        reduce::sum(&by_image, batch, channels, out)
    })
}

fn all_finite(numbers: &[f32]) -> bool {
    vectorized!(numbers.iter().fold(true, |all, x| all & x.is_finite()))
}

/// Along one axis, the pixels of one phase and the taps that read them.
struct Phase {
    /// The first pixel, and how many there are.
    pixel: usize,
    pixels: usize,
    /// The first tap, how many there are, and how far apart.
    tap: usize,
    taps: usize,
    apart: usize,
    /// From which place the first tap reads the first pixel, and how much further back each next does.
    place: usize,
    back: usize,
}

impl Phase {
    /// `None` if no tap reads `pixel`. Places are counted from `margin` before the first.
    fn new(conv: &Convolution, axis: usize, pixel: usize, margin: usize) -> Option<Self> {
        let Sliding { window, padding } = conv.sliding;
        let (stride, dilation) = (window.stride[axis] as i128, window.dilation[axis] as i128);
        let distance = |tap: usize| (pixel + padding[axis]) as i128 - tap as i128 * dilation;
        let taps =
            Vec::from_iter((0..window.size[axis]).filter(|&tap| distance(tap) % stride == 0));
        let (tap, next) = (*taps.first()?, taps[1.min(taps.len() - 1)]);
        Some(Self {
            pixel,
            pixels: (conv.input[2 + axis] - pixel).div_ceil(window.stride[axis]),
            tap,
            taps: taps.len(),
            apart: next - tap,
            place: (distance(tap) / stride + margin as i128) as usize,
            back: ((distance(tap) - distance(next)) / stride) as usize,
        })
    }
}

/// The images of `x` with `margins` of zeros before and after each axis, and their new size.
fn padded(x: &Data, margins: [[usize; 2]; 2]) -> (Data, [usize; 2]) {
    let images = match margins == [[0; 2]; 2] && x.is_contiguous() {
        true => x.clone(),
        false => join::pad(x, margins),
    };
    let sides = [2, 3].map(|axis| images.shape()[axis]);
    (images, sides)
}
