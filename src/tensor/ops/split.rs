//! Cutting a tensor into parts: the reverse of joining.

use crate::tensor::{Int, Tensor};

impl Tensor {
    /// A view of each position along `axis`, without that axis: the reverse of [`stack`](Self::stack).
    ///
    /// Use this to step through a sequence. With a [`select`](Self::select) for each position, the
    /// backward pass would make a gradient as large as this whole tensor for each.
    ///
    /// ```
    /// # use matchstick::prelude::*;
    /// let columns = Tensor::new([[1., 2., 3.], [4., 5., 6.]]).unbind(1);
    /// assert_eq!(columns[2].to_vec::<f32>(), [3., 6.]);
    /// ```
    #[track_caller]
    pub fn unbind(&self, axis: impl Int) -> Vec<Tensor> {
        assert!(self.dims() > 0, "cannot unbind []: it needs an axis");
        let axis = self.axis("unbind", axis);
        // By halves, so that each element's gradient is copied only log₂(length) times.
        let (mut waiting, mut parts) = (vec![self.clone()], Vec::new());
        while let Some(part) = waiting.pop() {
            match part.length(axis) {
                0 => {}
                1 => parts.push(part.squeeze(axis)),
                length => waiting.extend([
                    part.slice_between(axis, length / 2, length, 1),
                    part.slice_between(axis, 0, length / 2, 1),
                ]),
            }
        }
        parts
    }

    /// Views of `N` equal parts of `axis`, whose length `N` must divide.
    ///
    /// ```
    /// # use matchstick::prelude::*;
    /// let [values, gates] = Tensor::ones([5, 8]).chunk(-1);
    /// assert_eq!((values * gates.sigmoid()).shape(), [5, 4]);
    /// ```
    #[track_caller]
    pub fn chunk<const N: usize>(&self, axis: impl Int) -> [Tensor; N] {
        let (axis, shape) = (self.axis("cut", axis), self.shape());
        assert!(
            N > 0 && !shape.is_empty() && shape[axis].is_multiple_of(N),
            "cannot cut axis {axis} of {shape:?} into {N} equal parts"
        );
        let length = shape[axis] / N;
        std::array::from_fn(|part| self.narrow(axis, part * length, length))
    }
}
