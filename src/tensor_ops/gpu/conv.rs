//! Convolution and its gradients. Each is one matrix product that unrolls the windows as it reads them.

use super::GpuArray;
use super::bounds::Interval;
use super::product::{Extra, Product, weight_and_bias};
use crate::tensor_ops::wgsl::{self, MOST_TAPS, Strided, TILE};
use crate::tensor_ops::{BinaryOp, DType, Sliding};

/// The sizes of a convolution. Those of its channels and outputs are for one group.
pub(super) struct Convolution {
    sliding: Sliding,
    groups: usize,
    batch: usize,
    channels: usize,
    outputs: usize,
    image: [usize; 2],
    places: [usize; 2],
}

/// As in windows.wgsl: how far apart the planes are, their size, and what a row and a column add.
#[derive(Clone, Copy)]
struct Digits(usize, [usize; 2], [isize; 2]);

impl Convolution {
    /// Of `images` to so many `outputs`, or `None` if a kernel could not count that far.
    pub fn new(
        sliding: Sliding,
        groups: usize,
        images: [usize; 4],
        outputs: usize,
    ) -> Option<Self> {
        let [batch, channels, height, width] = images;
        let Sliding { window, padding } = sliding;
        let steps = [window.stride, window.dilation, padding];
        let is_near = steps.as_flattened().iter().all(|&step| step < 1 << 20);
        is_near.then(|| Self {
            sliding,
            groups,
            batch,
            channels: channels / groups,
            outputs: outputs / groups,
            image: [height, width],
            places: sliding.places([height, width]),
        })
    }

    fn output_shape(&self) -> [usize; 4] {
        let [down, across] = self.places;
        [self.batch, self.groups * self.outputs, down, across]
    }

    pub fn output(&self, x: &GpuArray, weight: &GpuArray, bias: Option<&GpuArray>) -> GpuArray {
        let (m, k, places) = (self.outputs, self.fan_in(), area(self.places));
        let product = Product {
            sizes: [self.groups, m, k, self.batch * places],
            by_steps: [true, false],
            out: [m * places, places, self.groups * m * places, places],
            extra: bias.map_or(Extra::None, Extra::RowBias),
        };
        let left = [m * k, k, area(self.sliding.window.size)];
        self.multiply(product, [weight, x], left, self.windows(), false)
            .reshaped(&self.output_shape())
    }

    /// The gradients for the weight, which has this `shape`, and for the bias.
    pub fn parameter_gradients(
        &self,
        grad: &GpuArray,
        x: &GpuArray,
        shape: &[usize],
    ) -> [GpuArray; 2] {
        let (m, n, area) = (self.outputs, self.fan_in(), area(self.places));
        let product = Product {
            sizes: [self.groups, m, self.batch * area, n],
            by_steps: [true, true],
            out: [m * n, n, 0, n],
            extra: Extra::RowSums,
        };
        let (left, [taps, places]) = ([m * area, area, self.groups * m * area], self.windows());
        let results = self.multiply(product, [grad, x], left, [places, taps], false);
        weight_and_bias(&results, shape)
    }

    /// Whether [`input_gradient`](Self::input_gradient) suits it. That multiplies by the zeros between
    /// strides too.
    pub fn has_short_strides(&self) -> bool {
        area(self.sliding.window.stride) <= 4
    }

    pub fn input_gradient(&self, grad: &GpuArray, weight: &GpuArray) -> GpuArray {
        let (window, places) = (self.sliding.window, area(self.places));
        let (m, taps, pixels) = (self.channels, area(window.size), area(self.image));
        let product = Product {
            sizes: [self.groups, m, self.outputs * taps, self.batch * pixels],
            by_steps: [true, false],
            out: [m * pixels, pixels, self.groups * m * pixels, pixels],
            extra: Extra::None,
        };
        let digits = [
            Digits(
                places,
                window.size,
                window.dilation.map(|it| -(it as isize)),
            ),
            Digits(self.groups * self.outputs * places, self.image, [1, 1]),
        ];
        let left = [self.outputs * m * taps, taps, m * taps];
        self.multiply(product, [weight, grad], left, digits, true)
            .reshaped(&[self.batch, self.groups * m, self.image[0], self.image[1]])
    }

    fn fan_in(&self) -> usize {
        self.channels * area(self.sliding.window.size)
    }

    /// How the taps of each channel, and the places of each image, reach the input's pixels.
    fn windows(&self) -> [Digits; 2] {
        let (window, pixels) = (self.sliding.window, area(self.image));
        let [dilation, stride] = [window.dilation, window.stride].map(|it| it.map(|n| n as isize));
        [
            Digits(pixels, window.size, dilation),
            Digits(self.groups * self.channels * pixels, self.places, stride),
        ]
    }

    /// `left` is the first factor's strides for a group, a row and a plane of steps. `digits` are for the
    /// steps and the columns of the second, which is the input, or else the output's gradient.
    fn multiply(
        &self,
        product: Product,
        factors: [&GpuArray; 2],
        left: [usize; 3],
        digits: [Digits; 2],
        reads_output: bool,
    ) -> GpuArray {
        let padding = self.sliding.padding.map(|it| it as u32);
        let (planes, image, origin, spacing) = match reads_output {
            true => (
                self.outputs,
                self.places,
                padding,
                self.sliding.window.stride,
            ),
            false => (
                self.channels,
                self.image,
                padding.map(u32::wrapping_neg),
                [1, 1],
            ),
        };
        let mut launch = product.launch("convolution", include_str!("kernels/windows.wgsl"));
        for Digits(stride, [rows, columns], [down, across]) in digits {
            // The zeros are WGSL's padding.
            launch = (launch.counting([stride]))
                .and([down as u32, across as u32, 0])
                .counting([rows, columns, 0, 0]);
        }
        let launch = (launch.counting(image).and(origin).counting(spacing))
            .counting([left[1], left[2]])
            .walking(
                &[self.groups],
                [Strided(&[left[0]], 0), Strided(&[planes * area(image)], 0)],
            );
        product.run(launch, factors.map(GpuArray::dense).each_ref())
    }

    /// The output by the course's kernel, if that can do it. It keeps one running total of the channels.
    pub fn taught(&self, inputs: &[&GpuArray]) -> Option<GpuArray> {
        let Sliding { window, padding } = self.sliding;
        let is_plain = window.stride == [1, 1] && window.dilation == [1, 1] && self.groups == 1;
        let is_small = window.size[0].max(window.size[1]) <= MOST_TAPS && self.channels <= 512;
        if !is_plain || !is_small || self.fan_in() > 4096 {
            return None;
        }
        let [x, weight] = [inputs[0], inputs[1]].map(GpuArray::dense);
        let shapes = (x.shape().try_into().ok()?, weight.shape().try_into().ok()?);
        let mut launch = wgsl::conv(shapes.0, shapes.1, padding);
        launch.work += 4 * TILE * TILE * self.fan_in();
        let sums = GpuArray::blank(&self.output_shape(), DType::F32, Interval::UNUSED)
            .filled(launch, &[&x, &weight]);
        Some(match inputs.get(2) {
            Some(bias) => sums.binary(BinaryOp::Add, &bias.reshaped(&[self.outputs, 1, 1])),
            None => sums,
        })
    }
}

fn area([rows, columns]: [usize; 2]) -> usize {
    rows * columns
}
