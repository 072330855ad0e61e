//! Sliding windows over images: unrolling them, and the checks that pooling needs.

use super::pool;
use crate::profile;
use crate::tensor::arguments::to_shape;
use crate::tensor::autograd::fused::fuse_or_compose;
use crate::tensor::{Operation, PerAxis, Tensor};
use crate::tensor_ops::{Fusion, Sliding, Window};

impl Tensor {
    /// What each tap of `window` reads at each of its places, which is PyTorch's `unfold`.
    ///
    /// It turns `[.., height, width]` into `[.., tap rows, tap columns, place rows, place columns]`.
    ///
    /// ```
    /// # use matchstick::{prelude::*, tensor_ops::Window};
    /// let window = Window::new([2, 3], [1, 1], [1, 1]);
    /// assert_eq!(Tensor::ones([7, 5, 8]).im2col(window).shape(), [7, 2, 3, 4, 6]);
    /// ```
    #[track_caller]
    pub fn im2col(&self, window: Window) -> Tensor {
        let _name = profile::operation("im2col");
        // Its fields are public, so one may have become 0 since it was made.
        let window = Window::new(window.size, window.stride, window.dilation);
        let (shape, size) = (self.shape(), window.size);
        let Some((batch, &image)) = shape.split_last_chunk() else {
            panic!("cannot slide a window over {shape:?}: it needs two axes");
        };
        let places = window.places(image);
        assert!(
            !places.contains(&0),
            "cannot slide a window of {size:?} over {shape:?}: it does not fit"
        );
        let unrolled = to_shape("unroll windows into", [batch, &size, &places].concat());
        let backend = self.backend_for("unroll the windows of", &unrolled, self.dtype());
        let columns = backend.im2col(&self.dense(), window);
        Operation::new("im2col", self.sibling(columns))
            .rule(self, move |grad| grad.col2im(window, image))
            .finish()
    }

    #[track_caller]
    pub(in crate::tensor) fn col2im(&self, window: Window, image: [usize; 2]) -> Tensor {
        let shape = [&self.shape()[..self.dims() - 4], &image].concat();
        let backend = self.backend_for("add up the windows of", &shape, self.dtype());
        let totals = backend.col2im(&self.dense(), window, image);
        Operation::new("col2im", self.sibling(totals))
            .rule(self, move |grad| grad.im2col(window))
            .finish()
    }

    /// The maximum in each window of `[batch, channels, height, width]`, whose batch axis may be
    /// left out. Padding never wins, and the first of equal maxima takes the whole gradient.
    ///
    /// ```
    /// # use matchstick::prelude::*;
    /// let x = Tensor::new([[[1., 5., 2., 0.], [3., 4., 7., 6.]]]);
    /// assert_eq!(x.max_pool2d(2, 2, 0).to_vec::<f32>(), [5., 7.]);
    /// ```
    #[track_caller]
    pub fn max_pool2d(
        &self,
        size: impl PerAxis<2>,
        stride: impl PerAxis<2>,
        padding: impl PerAxis<2>,
    ) -> Tensor {
        let _name = profile::operation("max_pool2d");
        let window = Window::new(size.per_axis(), stride.per_axis(), [1, 1]);
        let padding = padding.per_axis();
        let input = self.to_pool(window, padding);
        let composed = move |inputs: &[Tensor]| pool::max_pool(&inputs[0], window, padding);
        let fusion = Fusion::MaxPool(Sliding { window, padding });
        fuse_or_compose(fusion, [&input], composed).pooled_from(self)
    }

    /// The mean of each window of `[batch, channels, height, width]`, whose batch axis may be left
    /// out. Padding counts as zeros.
    #[track_caller]
    pub fn avg_pool2d(
        &self,
        size: impl PerAxis<2>,
        stride: impl PerAxis<2>,
        padding: impl PerAxis<2>,
    ) -> Tensor {
        let _name = profile::operation("avg_pool2d");
        let window = Window::new(size.per_axis(), stride.per_axis(), [1, 1]);
        let padding = padding.per_axis();
        let input = self.to_pool(window, padding);
        let composed = move |inputs: &[Tensor]| pool::average_pool(&inputs[0], window, padding);
        let fusion = Fusion::AveragePool(Sliding { window, padding });
        fuse_or_compose(fusion, [&input], composed).pooled_from(self)
    }

    /// This tensor as floats with a batch axis, once it is known that it can be pooled so.
    #[track_caller]
    fn to_pool(&self, window: Window, padding: [usize; 2]) -> Tensor {
        let (shape, size) = (self.shape(), window.size);
        let fault = match *shape {
            [channels, height, width] | [_, channels, height, width] => {
                let padded = |length: usize, a: usize| length.saturating_add(2 * padding[a]);
                if [channels, height, width].contains(&0) {
                    "only the batch may be empty"
                } else if padding[0] > size[0] / 2 || padding[1] > size[1] / 2 {
                    "the padding may be at most half the window"
                } else if padded(height, 0).max(padded(width, 1)) > isize::MAX as usize {
                    "the padded input is too large to address"
                } else if padded(height, 0) < size[0] || padded(width, 1) < size[1] {
                    "the window is larger than the padded input"
                } else if self.dims() == 3 {
                    return self.floats().unsqueeze(0);
                } else {
                    return self.floats();
                }
            }
            _ => "it needs 3 or 4 axes",
        };
        panic!("cannot pool {shape:?} by windows of {size:?} with padding {padding:?}: {fault}");
    }

    /// This result, without its batch axis if `input` had none.
    fn pooled_from(&self, input: &Tensor) -> Tensor {
        self.reshape(&self.shape()[4 - input.dims()..])
    }
}
