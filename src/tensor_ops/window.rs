//! The geometry of a window that slides over an image.

/// A window that slides over the last two axes. Each pair is for the height, and then the width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Window {
    /// How many pixels the window reads along each axis. These are its *taps*.
    pub size: [usize; 2],
    /// How far it moves from one place to the next.
    pub stride: [usize; 2],
    /// How far apart its taps are. With 1 they are side by side.
    pub dilation: [usize; 2],
}

impl Window {
    /// A window of these measures.
    ///
    /// # Panics
    ///
    /// If any is 0.
    #[track_caller]
    pub fn new(size: [usize; 2], stride: [usize; 2], dilation: [usize; 2]) -> Self {
        assert!(
            ![size, stride, dilation].as_flattened().contains(&0),
            "cannot slide a window of {size:?} with stride {stride:?} and dilation {dilation:?}: \
             each must be at least 1"
        );
        Self {
            size,
            stride,
            dilation,
        }
    }

    /// In how many rows and columns of places the window lies wholly inside an image of `shape`.
    ///
    /// ```
    /// # use matchstick::tensor_ops::Window;
    /// assert_eq!(Window::new([3, 2], [1, 2], [1, 1]).places([5, 7]), [3, 3]);
    /// ```
    pub fn places(&self, shape: [usize; 2]) -> [usize; 2] {
        [0, 1].map(|a| places_along(shape[a], self.size[a], self.stride[a], self.dilation[a]))
    }
}

/// In how many places `taps` taps, at least one, fit along an axis of `length`.
pub(crate) fn places_along(length: usize, taps: usize, stride: usize, dilation: usize) -> usize {
    let reach = (taps - 1).saturating_mul(dilation);
    length.saturating_sub(reach).div_ceil(stride)
}
