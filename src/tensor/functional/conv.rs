//! What convolutions share: their options, their checks, padding and groups.

use super::{conv1d, conv2d};
use crate::profile;
use crate::tensor::arguments::to_shape;
use crate::tensor::operand::promote_all;
use crate::tensor::{PerAxis, Tensor, fuse};
use crate::tensor_ops::{Fusion, Sliding, Window, places_along};

/// The stride, padding, dilation and groups of a convolution over `N` axes.
///
/// ```
/// # use matchstick::prelude::*;
/// let (images, kernels) = (Tensor::ones([8, 3, 28, 28]), Tensor::ones([16, 3, 5, 5]));
/// let options = ConvOptions::new().padding(2).stride([1, 2]);
/// assert_eq!(images.conv2d(&kernels, options).shape(), [8, 16, 28, 14]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct ConvOptions<const N: usize> {
    pub(in crate::tensor) stride: [usize; N],
    pub(in crate::tensor) padding: [usize; N],
    pub(in crate::tensor) dilation: [usize; N],
    pub(crate) groups: usize,
}

impl<const N: usize> Default for ConvOptions<N> {
    fn default() -> Self {
        Self::new()
    }
}

impl<const N: usize> ConvOptions<N> {
    /// A stride of 1, no padding, a dilation of 1, and one group.
    pub fn new() -> Self {
        Self {
            stride: [1; N],
            padding: [0; N],
            dilation: [1; N],
            groups: 1,
        }
    }

    /// Sets how far the kernel moves at each step. A tail too short for it is left out.
    pub fn stride(mut self, stride: impl PerAxis<N>) -> Self {
        self.stride = stride.per_axis();
        self
    }

    /// Sets how many zeros are added at each end of the input.
    pub fn padding(mut self, padding: impl PerAxis<N>) -> Self {
        self.padding = padding.per_axis();
        self
    }

    /// Sets how far apart the elements are that the kernel reads.
    pub fn dilation(mut self, dilation: impl PerAxis<N>) -> Self {
        self.dilation = dilation.per_axis();
        self
    }

    /// Splits the input and output channels into this many groups, each of which sees only its own.
    /// With a group for each input channel, the convolution is *depthwise*.
    pub fn groups(mut self, groups: usize) -> Self {
        self.groups = groups;
        self
    }

    /// Why `weight` cannot be slid over `input`, which has a batch axis.
    fn fault(&self, input: &[usize], weight: &[usize]) -> Option<String> {
        let groups = self.groups;
        let too_small = |a: usize| {
            let padded = input[2 + a].saturating_add(self.padding[a].saturating_mul(2));
            places_along(padded, weight[2 + a], self.stride[a], self.dilation[a]) == 0
        };
        Some(if input.len() != N + 2 || weight.len() != N + 2 {
            let axes = N + 2;
            format!("each needs {axes} axes, though the input may leave out its batch")
        } else if groups == 0 || self.stride.contains(&0) || self.dilation.contains(&0) {
            "the stride, the dilation and the groups must be at least 1".into()
        } else if weight.contains(&0) || input[1..].contains(&0) {
            "only the batch may be empty".into()
        } else if !weight[0].is_multiple_of(groups) {
            format!("{} outputs do not split into {groups} groups", weight[0])
        } else if weight[1].saturating_mul(groups) != input[1] {
            let (wanted, given) = (weight[1].saturating_mul(groups), input[1]);
            format!("the weight takes {wanted} channels, and the input has {given}")
        } else if (0..N).any(too_small) {
            "the kernel is larger than the padded input".into()
        } else {
            return None;
        })
    }
}

impl Tensor {
    /// Slides `weight`, `[outputs, channels / groups, taps]`, along `[batch, channels, length]`.
    ///
    /// As in PyTorch, this is a cross-correlation: the kernel is not flipped. The batch axis may be
    /// left out.
    #[track_caller]
    pub fn conv1d(&self, weight: &Tensor, options: ConvOptions<1>) -> Tensor {
        self.convolve(weight, None, options)
    }

    /// Slides `weight`, `[outputs, channels / groups, height, width]`, over
    /// `[batch, channels, height, width]`.
    ///
    /// As in PyTorch, this is a cross-correlation: the kernel is not flipped. The batch axis may be
    /// left out.
    #[track_caller]
    pub fn conv2d(&self, weight: &Tensor, options: ConvOptions<2>) -> Tensor {
        self.convolve(weight, None, options)
    }

    /// A convolution over one axis or two, plus a bias for each output channel.
    #[track_caller]
    pub(crate) fn convolve<const N: usize>(
        &self,
        weight: &Tensor,
        bias: Option<&Tensor>,
        options: ConvOptions<N>,
    ) -> Tensor {
        let _name = profile::operation(if N == 1 { "conv1d" } else { "conv2d" });
        let [mut input, weight] = promote_all("convolve", [self, weight]);
        let lone = input.dims() == N + 1;
        if lone {
            input = input.unsqueeze(0);
        }
        if let Some(fault) = options.fault(input.shape(), weight.shape()) {
            let (a, b) = (self.shape(), weight.shape());
            panic!("cannot convolve {a:?} with {b:?}: {fault}");
        }
        let output = any_groups(&input, &weight, bias, options);
        if lone { output.squeeze(0) } else { output }
    }

    /// This tensor with zeros at both ends of each of its last `N` axes.
    #[track_caller]
    fn padded<const N: usize>(&self, padding: [usize; N]) -> Tensor {
        let both_ends = |&amount: &usize| [crate::tensor::Int::to_isize(amount); 2].into();
        self.pad(&padding.iter().rev().map(both_ends).collect::<Vec<_>>())
    }
}

#[track_caller]
fn any_groups<const N: usize>(
    input: &Tensor,
    weight: &Tensor,
    bias: Option<&Tensor>,
    options: ConvOptions<N>,
) -> Tensor {
    // A sequence is an image of one row.
    let pair = |values: &[usize], row: usize| [if N == 1 { row } else { values[0] }, values[N - 1]];
    let window = Window::new(
        pair(&weight.shape()[2..], 1),
        pair(&options.stride, 1),
        pair(&options.dilation, 1),
    );
    let sliding = Sliding {
        window,
        padding: pair(&options.padding, 0),
    };
    match fused(input, weight, bias, sliding, options.groups) {
        Some(output) => output,
        None => biased(compose(input, weight, options, window), bias),
    }
}

#[track_caller]
fn compose<const N: usize>(
    input: &Tensor,
    weight: &Tensor,
    options: ConvOptions<N>,
    window: Window,
) -> Tensor {
    if options.groups > 1 {
        let inputs = input.split(weight.shape()[1], 1);
        let weights = weight.split(weight.shape()[0] / options.groups, 0);
        let mut outputs = Vec::new();
        for (input, weight) in inputs.iter().zip(&weights) {
            outputs.push(any_groups(input, weight, None, options.groups(1)));
        }
        return Tensor::cat(&outputs, 1);
    }
    let padded = input.padded(options.padding);
    match N {
        1 => conv1d::differentiable(&padded, weight, options.stride[0], options.dilation[0]),
        _ => conv2d::correlate(&padded, weight, window),
    }
}

#[track_caller]
fn fused(
    input: &Tensor,
    weight: &Tensor,
    bias: Option<&Tensor>,
    sliding: Sliding,
    groups: usize,
) -> Option<Tensor> {
    if input.dims() == 3 {
        return Some(
            fused(
                &input.unsqueeze(2),
                &weight.unsqueeze(2),
                bias,
                sliding,
                groups,
            )?
            .squeeze(2),
        );
    }
    let (image, outputs) = ([input.shape()[2], input.shape()[3]], weight.shape()[0]);
    let ([down, across], Sliding { window, padding }) = (sliding.places(image), sliding);
    // Padding so vast is left to the operation that can say whether it fits in memory.
    if padding[0].max(padding[1]) > 1 << 12 || bias.is_some_and(|bias| bias.shape() != [outputs]) {
        return None;
    }
    let shape = to_shape("convolve into", [input.shape()[0], outputs, down, across]);
    input.check_room("convolve", &shape, input.dtype());
    let inputs: Vec<&Tensor> = [input, weight].into_iter().chain(bias).collect();
    let (stride, dilation) = (window.stride, window.dilation);
    let options = ConvOptions {
        stride,
        padding,
        dilation,
        groups,
    };
    fuse(Fusion::Conv { sliding, groups }, &inputs, move |inputs| {
        biased(
            compose(&inputs[0], &inputs[1], options, window),
            inputs.get(2),
        )
    })
}

#[track_caller]
fn biased(output: Tensor, bias: Option<&Tensor>) -> Tensor {
    match bias {
        Some(bias) => &output + bias.reshape(&[-1, 1, 1][..output.dims() - 1]),
        None => output,
    }
}
