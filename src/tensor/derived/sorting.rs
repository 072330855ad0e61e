//! Putting elements in order. Every sort is stable, and NaN counts as larger than any number.

use std::cmp::Ordering;

use crate::tensor::{Int, Tensor};
use crate::tensor_ops::{DType, Element};

impl Tensor {
    /// The elements in order along `axis`, and as i64 the position that each came from.
    ///
    /// Equal elements keep their order, and NaN counts as larger than any number.
    ///
    /// ```
    /// # use matchstick::prelude::*;
    /// let (values, indices) = Tensor::new([3., 1., 2.]).sort(0, false);
    /// assert_eq!(values.to_vec::<f32>(), [1., 2., 3.]);
    /// assert_eq!(indices.to_vec::<i64>(), [1, 2, 0]);
    /// ```
    #[track_caller]
    pub fn sort(&self, axis: impl Int, descending: bool) -> (Tensor, Tensor) {
        let indices = self.argsort(axis, descending);
        (self.gather(axis, &indices), indices)
    }

    /// The positions that [`sort`](Self::sort) gives.
    #[track_caller]
    pub fn argsort(&self, axis: impl Int, descending: bool) -> Tensor {
        let axis = self.axis("sort", axis);
        self.check_room("sort", self.shape(), DType::I64);
        let rows = self.detach().with_an_axis().transpose(axis, -1);
        let order = match self.dtype() {
            _ if self.device.is_gpu() => by_network(&rows, descending),
            DType::F32 | DType::F64 => on_host::<f64>(&rows, descending),
            _ => on_host::<i64>(&rows, descending),
        };
        order.transpose(axis, -1).reshape(self.shape())
    }

    /// The first `k` of a descending [`sort`](Self::sort) along `axis`: the largest elements, and
    /// their positions.
    #[track_caller]
    pub fn topk(&self, k: usize, axis: impl Int) -> (Tensor, Tensor) {
        let (axis, shape) = (self.axis("take the largest of", axis), self.shape());
        assert!(
            k <= self.length(axis),
            "cannot take the {k} largest along axis {axis} of {shape:?}: there are too few"
        );
        let mut indices = self.argsort(axis, true);
        if k < self.length(axis) {
            indices = indices.narrow(axis, 0, k).contiguous();
        }
        (self.gather(axis, &indices), indices)
    }

    /// The position along `axis` of the minimum, as i64. The first NaN wins, and else the first tie.
    #[track_caller]
    pub fn argmin(&self, axis: impl Int) -> Tensor {
        self.nonempty_plan("find the minimum of", axis.to_isize());
        // The lowest integer has no negative.
        match self.dtype().is_float() {
            true => (-self.detach()).argmax(axis),
            false => (-1 - self).argmax(axis),
        }
    }
}

fn on_host<T: Element>(rows: &Tensor, descending: bool) -> Tensor {
    let (length, mut order) = (rows.length(rows.dims() - 1), Vec::new());
    let is_nan = |x: &T| x.partial_cmp(x).is_none();
    let ascending = |x: &T, y: &T| -> Ordering {
        x.partial_cmp(y)
            .unwrap_or_else(|| is_nan(x).cmp(&is_nan(y)))
    };
    for row in rows.to_vec::<T>().chunks(length.max(1)) {
        let mut numbered = Vec::from_iter(row.iter().copied().zip(0..));
        numbered.sort_by(|(x, _), (y, _)| match descending {
            true => ascending(y, x),
            false => ascending(x, y),
        });
        order.extend(
            numbered
                .into_iter()
                .map(|(_, position): (T, usize)| position),
        );
    }
    (rows.positions(order.len(), |i| order[i])).reshape(rows.shape())
}

/// Batcher's bitonic sort, whose comparisons are fixed beforehand, so that nothing is read back.
///
/// Each round pairs every place with another, and the earlier of the two gets what comes first.
fn by_network(rows: &Tensor, descending: bool) -> Tensor {
    let length = rows.length(rows.dims() - 1);
    let places = rows.positions(length, |i| i);
    let (mut keys, mut order) = (rows.clone(), places.expand(rows.shape()));
    let is_below = |x: &Tensor, y: &Tensor| x.lt(y) | !x.isnan() & y.isnan();
    let leads = |x: &Tensor, y: &Tensor| match descending {
        true => is_below(y, x),
        false => is_below(x, y),
    };
    for merge in 0..length.next_power_of_two().ilog2() {
        let halvings = (0..merge).rev().map(|bit| 1 << bit);
        for flipped in [(2 << merge) - 1].into_iter().chain(halvings) {
            // A place with no partner meets itself.
            let partner = |i: usize| Some(i ^ flipped).filter(|&j| j < length).unwrap_or(i);
            let partners = rows.positions(length, partner);
            let [other_keys, other_order] = [&keys, &order].map(|x| x.index_select(-1, &partners));
            let is_tie_won = !leads(&keys, &other_keys) & other_order.lt(&order);
            let swaps = (leads(&other_keys, &keys) | is_tie_won).eq(places.lt(partners));
            keys = swaps.if_else(other_keys, keys);
            order = swaps.if_else(other_order, order);
        }
    }
    order
}
