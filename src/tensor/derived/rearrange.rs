//! Moving elements about, by rules that do not depend on their values.

use crate::profile;
use crate::tensor::arguments::to_shape;
use crate::tensor::{Int, Ints, Operation, Tensor};
use crate::tensor_data::Layout;

impl Tensor {
    /// Views of consecutive parts of `axis`. `sizes` lists their lengths, which must fill the axis.
    /// One size alone is that of every part, though the last may be shorter.
    ///
    /// ```
    /// # use matchstick::prelude::*;
    /// let x = Tensor::arange(0..5);
    /// assert_eq!(x.split([1, 4], 0)[1].to_vec::<i64>(), [1, 2, 3, 4]);
    /// assert_eq!(x.split(2, 0)[2].to_vec::<i64>(), [4]);
    /// ```
    #[track_caller]
    pub fn split<S: Ints>(&self, sizes: S, axis: impl Int) -> Vec<Tensor> {
        let _name = profile::operation("split");
        let (axis, shape) = (self.axis("split", axis), self.shape());
        let (mut sizes, length) = (Vec::from_iter(sizes.to_isizes()), self.length(axis));
        if let (true, &[size @ 1..=isize::MAX]) = (S::IS_LONE, &sizes[..]) {
            let starts = (0..length.max(1)).step_by(size as usize);
            sizes = Vec::from_iter(starts.map(|start| size.min((length - start) as isize)));
        }
        let add = |total: usize, &size: &isize| total.checked_add(size.try_into().ok()?);
        assert!(
            !shape.is_empty() && sizes.iter().try_fold(0, add) == Some(length),
            "cannot split axis {axis} of {shape:?} into {sizes:?}: the sizes must add up to its length"
        );
        self.parts(
            axis,
            &Vec::from_iter(sizes.iter().map(|&size| size as usize)),
            true,
        )
    }

    /// A copy with each element moved `shift` places along `axis`. What leaves one end enters the other.
    #[track_caller]
    pub fn roll(&self, shift: impl Int, axis: impl Int) -> Tensor {
        let _name = profile::operation("roll");
        let axis = self.axis("roll", axis);
        let length = self.length(axis);
        if length < 2 {
            return self.clone();
        }
        let moved = shift.to_isize().rem_euclid(length as isize) as usize;
        let x = self.detach();
        let parts = [
            x.narrow(axis, length - moved, moved),
            x.narrow(axis, 0, length - moved),
        ];
        let back = move |grad: &Tensor| grad.roll(length - moved, axis);
        Operation::new("roll", Tensor::cat(&parts, axis))
            .rule(self, back)
            .finish()
    }

    /// Each slice along `axis`, `count` times in a row.
    #[track_caller]
    pub fn repeat_interleave(&self, count: usize, axis: impl Int) -> Tensor {
        let _name = profile::operation("repeat_interleave");
        let (axis, x) = (self.axis("repeat", axis), self.with_an_axis());
        let (before, after) = x.shape().split_at(axis + 1);
        let stretched = to_shape("repeat a tensor into", [before, &[count], after].concat());
        let mut shape = x.shape().to_vec();
        shape[axis] = shape[axis].saturating_mul(count);
        x.unsqueeze(axis + 1).expand(&stretched[..]).reshape(shape)
    }

    /// The elements whose position on axis `second` is `offset` more than that on axis `first`. Those
    /// two axes vanish, and the diagonal is the result's last.
    #[track_caller]
    pub fn diagonal(&self, offset: isize, first: impl Int, second: impl Int) -> Tensor {
        let _name = profile::operation("diagonal");
        let pair = self.axes("take a diagonal of", (first, second));
        let mut order = self.all_axes();
        order.retain(|axis| !pair.contains(axis));
        let x = self.permute([order, pair].concat());
        let x = match offset {
            0 => x,
            _ => x.slice(
                if offset < 0 { -2 } else { -1 },
                offset.unsigned_abs(),
                usize::MAX,
                1,
            ),
        };
        let (batch, &[rows, columns]) = x.shape().split_last_chunk().expect("it has two axes");
        let (shape, mut strides) = ([batch, &[rows.min(columns)]].concat(), x.strides().to_vec());
        // A step along the diagonal is one along each axis.
        let across = strides.remove(batch.len() + 1);
        strides[batch.len()] = strides[batch.len()].saturating_add(across);
        let layout = Layout::new(&shape, &strides, x.array.layout().offset());
        let view = x.sibling(x.array.viewed(layout.expect("it has fewer elements")));
        let whole = x.shape().to_vec();
        let rule = move |grad: &Tensor| {
            Tensor::place(&[(grad, 0)], grad.dims() - 1, columns + 1, rows * columns)
                .reshape(&whole)
        };
        Operation::new("diagonal", view).rule(&x, rule).finish()
    }
}
