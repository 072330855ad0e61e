//! What convolutions share: their options, their checks, padding and groups.

use super::operand::promote_all;
use super::{Tensor, conv1d, conv2d};
use crate::tensor_ops::{Window, places_along};

/// A number for each of `N` axes: an array, or one `usize` that serves for all.
pub trait PerAxis<const N: usize> {
    /// The number for each axis.
    fn per_axis(self) -> [usize; N];
}

impl<const N: usize> PerAxis<N> for usize {
    fn per_axis(self) -> [usize; N] {
        [self; N]
    }
}

impl<const N: usize> PerAxis<N> for [usize; N] {
    fn per_axis(self) -> [usize; N] {
        self
    }
}

/// How a convolution over `N` axes moves its kernel.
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
    pub(crate) stride: [usize; N],
    pub(crate) padding: [usize; N],
    pub(crate) dilation: [usize; N],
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

    /// Splits the inputs and the outputs into this many groups, each of which sees only its own.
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
    /// As in PyTorch, the kernel is not flipped, and the batch axis may be left out.
    #[track_caller]
    pub fn conv1d(&self, weight: &Tensor, options: ConvOptions<1>) -> Tensor {
        let ([stride], [dilation]) = (options.stride, options.dilation);
        self.convolve(weight, options, &|input, weight| {
            conv1d::differentiable(&input.padded(options.padding), weight, stride, dilation)
        })
    }

    /// Slides `weight`, `[outputs, channels / groups, height, width]`, over
    /// `[batch, channels, height, width]`.
    ///
    /// As in PyTorch, the kernel is not flipped, and the batch axis may be left out.
    #[track_caller]
    pub fn conv2d(&self, weight: &Tensor, options: ConvOptions<2>) -> Tensor {
        self.convolve(weight, options, &|input, weight| {
            let size = [weight.shape()[2], weight.shape()[3]];
            let window = Window::new(size, options.stride, options.dilation);
            conv2d::correlate(&input.padded(options.padding), weight, window)
        })
    }

    #[track_caller]
    fn convolve<const N: usize>(
        &self,
        weight: &Tensor,
        options: ConvOptions<N>,
        one_group: &dyn Fn(&Tensor, &Tensor) -> Tensor,
    ) -> Tensor {
        let [mut input, weight] = promote_all("convolve", [self, weight]);
        let lone = input.dims() == N + 1;
        if lone {
            input = input.unsqueeze(0);
        }
        if let Some(fault) = options.fault(input.shape(), weight.shape()) {
            let (a, b) = (self.shape(), weight.shape());
            panic!("cannot convolve {a:?} with {b:?}: {fault}");
        }
        let (outputs, channels) = (weight.shape()[0] / options.groups, weight.shape()[1]);
        let group = |number: usize| {
            let input = input.narrow(1, number * channels, channels);
            one_group(&input, &weight.narrow(0, number * outputs, outputs))
        };
        let output = match options.groups {
            1 => one_group(&input, &weight),
            groups => Tensor::cat(&(0..groups).map(group).collect::<Vec<_>>(), 1),
        };
        if lone { output.squeeze(0) } else { output }
    }

    /// This tensor with zeros at both ends of each of its last `N` axes.
    #[track_caller]
    fn padded<const N: usize>(&self, padding: [usize; N]) -> Tensor {
        let both_ends = |&amount: &usize| [super::Int::to_isize(amount); 2].into();
        self.pad(&padding.iter().rev().map(both_ends).collect::<Vec<_>>())
    }
}
