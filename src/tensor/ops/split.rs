//! Cutting a tensor into parts: the reverse of joining.

use crate::profile;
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
        let _name = profile::operation("unbind");
        assert!(self.dims() > 0, "cannot unbind []: it needs an axis");
        let axis = self.axis("unbind", axis);
        self.parts(axis, &vec![1; self.length(axis)], false)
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
        let _name = profile::operation("chunk");
        let (axis, shape) = (self.axis("cut", axis), self.shape());
        assert!(
            N > 0 && !shape.is_empty() && shape[axis].is_multiple_of(N),
            "cannot cut axis {axis} of {shape:?} into {N} equal parts"
        );
        let parts = self.parts(axis, &[shape[axis] / N; N], true);
        parts.try_into().expect("there are so many")
    }
}
