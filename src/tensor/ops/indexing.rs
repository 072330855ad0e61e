//! Picking elements by their positions.

use crate::profile;
use crate::tensor::arguments::to_shape;
use crate::tensor::operand::check_devices;
use crate::tensor::{Int, Ints, Operation, Tensor, unrecorded};
use crate::tensor_ops::{DType, Fusion};

impl Tensor {
    /// For each place in `index`, the element at the same place here, except that its position along
    /// `axis` is the number found in `index`.
    ///
    /// `index` holds i64, has this tensor's rank, and is no larger on the other axes.
    ///
    /// ```
    /// # use matchstick::prelude::*;
    /// let x = Tensor::new([[1., 2.], [3., 4.]]);
    /// let one_from_each_row = Tensor::from_vec(vec![1_i64, 0], [2, 1]);
    /// assert_eq!(x.gather(1, &one_from_each_row).to_vec::<f32>(), [2., 3.]);
    /// ```
    #[track_caller]
    pub fn gather(&self, axis: impl Int, index: &Tensor) -> Tensor {
        let _name = profile::operation("gather");
        let axis = self.axis("gather from", axis);
        let (x, places) = (self.with_an_axis(), index.with_an_axis());
        let (own, other) = (x.shape(), places.shape());
        assert!(
            own.len() == other.len() && (0..own.len()).all(|i| i == axis || other[i] <= own[i]),
            "cannot gather from {own:?} along axis {axis} by an index of {other:?}: \
             it needs as many axes, and the others no larger"
        );
        x.pick("gather from", axis, &places).reshape(index.shape())
    }

    /// The slices along `axis` at the positions listed in `index`, which holds i64 on one axis.
    #[track_caller]
    pub fn index_select(&self, axis: impl Int, index: &Tensor) -> Tensor {
        let _name = profile::operation("index_select");
        let axis = self.axis("select from", axis);
        assert!(
            index.dims() <= 1,
            "cannot select from {:?} by an index of {:?}: it must have one axis",
            self.shape(),
            index.shape()
        );
        let picked = self.with_an_axis().pick_slices("select from", axis, index);
        if self.dims() == 0 {
            picked.reshape(())
        } else {
            picked
        }
    }

    /// This table's row for each of `ids`, which hold i64. The result is `[ids.., width]`.
    ///
    /// ```
    /// # use matchstick::prelude::*;
    /// let table = Tensor::new([[0., 1.], [2., 3.]]);
    /// let ids = Tensor::from_vec(vec![1_i64, 1, 0], [3]);
    /// assert_eq!(table.embedding(&ids).to_vec::<f32>(), [2., 3., 2., 3., 0., 1.]);
    /// ```
    #[track_caller]
    pub fn embedding(&self, ids: &Tensor) -> Tensor {
        let _name = profile::operation("embedding");
        let &[_, width] = self.shape() else {
            panic!(
                "cannot look up rows of {:?}: it needs two axes",
                self.shape()
            );
        };
        let rows = self.pick_slices("look up rows of", 0, ids);
        rows.reshape([ids.shape(), &[width]].concat())
    }

    /// A copy with the order of the elements reversed along each of `axes`.
    #[track_caller]
    pub fn flip(&self, axes: impl Ints) -> Tensor {
        let _name = profile::operation("flip");
        let (axes, mut x) = (self.axes("flip", axes), self.detach());
        for &axis in &axes {
            let length = x.length(axis);
            x = if length > 1
                && let Some([flipped]) = unrecorded(Fusion::Flip { axis }, &[&x])
            {
                flipped
            } else {
                x.index_select(axis, &x.positions(length, |i| length - 1 - i))
            };
        }
        let back = move |grad: &Tensor| grad.flip(&axes[..]);
        Operation::new("flip", x).rule(self, back).finish()
    }

    /// Copies laid end to end, `counts[i]` of them along axis `i`. Extra counts add leading axes.
    #[track_caller]
    pub fn repeat(&self, counts: impl Ints) -> Tensor {
        let _name = profile::operation("repeat");
        let (counts, shape) = (to_shape("repeat a tensor by", counts), self.shape());
        let Some(added) = counts.len().checked_sub(shape.len()) else {
            panic!("cannot repeat {shape:?} by {counts:?}: each axis needs a count");
        };
        let mut x = self.reshape([&vec![1; added], shape].concat());
        let sizes = x
            .shape()
            .iter()
            .zip(&counts)
            .map(|(size, &count)| size.saturating_mul(count));
        let target = to_shape("repeat a tensor into", sizes.collect::<Vec<_>>());
        for axis in (0..target.len()).rev().filter(|&axis| counts[axis] != 1) {
            let (before, after) = x.shape().split_at(axis);
            let [slabs, slab] = [before, after].map(|sizes| sizes.iter().product());
            let copies = x
                .reshape([slabs, 1, slab])
                .expand([slabs, counts[axis], slab]);
            x = copies.reshape([before, &target[axis..]].concat());
        }
        x.contiguous()
    }

    /// The slice along `axis` at each position in `index`.
    #[track_caller]
    fn pick_slices(&self, action: &str, axis: usize, index: &Tensor) -> Tensor {
        let (mut along, mut shape) = (vec![1; self.dims()], self.shape().to_vec());
        (along[axis], shape[axis]) = (index.size(), index.size());
        let picked = self.pick(action, axis, &index.reshape(along).expand(shape));
        // Slices with no elements are never looked up, so nothing has checked their positions.
        if picked.size() == 0 && index.size() > 0 {
            for position in index.to_vec::<i64>() {
                assert!(
                    usize::try_from(position).is_ok_and(|it| it < self.length(axis)),
                    "cannot {action} {:?}: axis {axis} has no position {position}",
                    self.shape()
                );
            }
        }
        picked
    }

    #[track_caller]
    pub(in crate::tensor) fn check_index(&self, action: &str, index: &Tensor) {
        let (shape, dtype) = (self.shape(), index.dtype());
        assert!(
            dtype == DType::I64,
            "cannot {action} {shape:?} by an index of {dtype}: use i64"
        );
        check_devices("index between", self, index);
    }

    #[track_caller]
    pub(crate) fn pick(&self, action: &str, axis: usize, index: &Tensor) -> Tensor {
        self.check_index(action, index);
        let shape = self.shape().to_vec();
        let backend = self.backend_for(action, index.shape(), self.dtype());
        let picked = match backend.gather(&self.array, axis, &index.array) {
            Ok(picked) => self.sibling(picked),
            Err(position) => {
                panic!("cannot {action} {shape:?}: axis {axis} has no position {position}")
            }
        };
        let index = index.clone();
        Operation::new("gather", picked)
            .rule(self, move |grad| grad.scattered(axis, &index, &shape))
            .finish()
    }

    /// Adds each element into zeros of `shape`, at the place that a gather would take it from.
    #[track_caller]
    pub(in crate::tensor) fn scattered(
        &self,
        axis: usize,
        index: &Tensor,
        shape: &[usize],
    ) -> Tensor {
        let backend = self.backend_for("scatter", shape, self.dtype());
        let totals = backend.scatter_add(&self.array, axis, &index.array, shape);
        let index = index.clone();
        Operation::new("scatter_add", self.sibling(totals))
            .rule(self, move |grad| grad.gather(axis, &index))
            .finish()
    }
}
