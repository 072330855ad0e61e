//! Putting elements in order. Every sort is stable, and NaN counts as larger than any number.

use rayon::prelude::*;

use crate::profile;
use crate::scoped::set_aside;
use crate::tensor::{Int, Tensor};
use crate::tensor_ops::{DType, Element, with_device};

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
        let _name = profile::operation("sort");
        let indices = self.argsort(axis, descending);
        (self.gather(axis, &indices), indices)
    }

    /// The positions that [`sort`](Self::sort) gives.
    #[track_caller]
    pub fn argsort(&self, axis: impl Int, descending: bool) -> Tensor {
        let _name = profile::operation("argsort");
        let axis = self.axis("sort", axis);
        self.first_in_order(self.length(axis), axis, descending)
    }

    /// The first `count` of an [`argsort`](Self::argsort).
    #[track_caller]
    fn first_in_order(&self, count: usize, axis: usize, descending: bool) -> Tensor {
        self.check_room("sort", self.shape(), DType::I64);
        let rows = self.detach().with_an_axis().transpose(axis, -1);
        // A key holds an element above its position, so that no two are equal and any sort is stable.
        let flip = if descending { u64::MAX } else { 0 };
        let wide = |rank: u64, position: usize| u128::from(rank ^ flip) << 64 | position as u128;
        let order = match self.dtype() {
            _ if self.device.is_gpu() => by_network(&rows, descending).narrow(-1, 0, count),
            // As an f64, an f32 has 29 bits to spare.
            DType::F32 if self.length(axis) <= 1 << 29 => {
                let key = |x: f32, position| (rank(x.into()) ^ flip) >> 29 << 29 | position as u64;
                on_host(&rows, count, key, |key| (key & ((1 << 29) - 1)) as i64)
            }
            DType::F32 | DType::F64 => {
                on_host(&rows, count, |x, i| wide(rank(x), i), |key| key as i64)
            }
            _ => on_host(
                &rows,
                count,
                |x: i64, i| wide((x ^ i64::MIN) as u64, i),
                |key| key as i64,
            ),
        };
        let order = order.transpose(axis, -1);
        if self.dims() == 0 && count == 1 {
            order.reshape(())
        } else {
            order
        }
    }

    /// The first `k` of a descending [`sort`](Self::sort) along `axis`: the largest elements, and
    /// their positions.
    #[track_caller]
    pub fn topk(&self, k: usize, axis: impl Int) -> (Tensor, Tensor) {
        let _name = profile::operation("topk");
        let (axis, shape) = (self.axis("take the largest of", axis), self.shape());
        assert!(
            k <= self.length(axis),
            "cannot take the {k} largest along axis {axis} of {shape:?}: there are too few"
        );
        let indices = self.first_in_order(k, axis, true);
        (self.gather(axis, &indices), indices)
    }

    /// The position along `axis` of the minimum, as i64. The first NaN wins, and else the first tie.
    #[track_caller]
    pub fn argmin(&self, axis: impl Int) -> Tensor {
        let _name = profile::operation("argmin");
        self.nonempty_plan("find the minimum of", axis.to_isize());
        // The lowest integer has no negative.
        match self.dtype().is_float() {
            true => (-self.detach()).argmax(axis),
            false => (-1 - self).argmax(axis),
        }
    }
}

/// An integer that is in the order of the floats, with the two zeros equal and NaN above all.
fn rank(x: f64) -> u64 {
    let size = x.abs().to_bits();
    match x {
        _ if x.is_nan() => u64::MAX,
        ..0.0 => (1 << 63) - size,
        _ => (1 << 63) + size,
    }
}

/// The `position` in each of the `count` lowest keys of each row, in order. Unless that is all of them,
/// larger elements have lower keys.
fn on_host<T: Element, K: Ord + Copy>(
    rows: &Tensor,
    count: usize,
    key: impl Fn(T, usize) -> K + Sync,
    position: impl Fn(K) -> i64 + Sync,
) -> Tensor {
    /// About how many elements are worth handing to another thread.
    const JOB: usize = 1 << 12;
    let (&length, outer) = rows.shape().split_last().expect("it has an axis");
    let (all, job) = (
        rows.contiguous().to_data::<T>(),
        JOB.div_ceil(length.max(1)),
    );
    let all = all.as_slice().expect("it is contiguous");
    let mut order = vec![0; outer.iter().product::<usize>() * count];
    let sort = |(order, rows): (&mut [i64], &[T])| {
        let mut keys = Vec::with_capacity(length);
        for (order, row) in order.chunks_mut(count).zip(rows.chunks(length)) {
            keys.clear();
            // Of a few that are wanted, the last is a bar that most elements are quickly seen to miss.
            let (mut bar, room) = (None, 2 * count + 16);
            for (i, &x) in row.iter().enumerate() {
                if bar.is_some_and(|bar| x <= bar) {
                    continue;
                }
                keys.push(key(x, i));
                if keys.len() == room {
                    bar = Some(row[position(*keys.select_nth_unstable(count - 1).1) as usize]);
                    keys.truncate(count);
                }
            }
            if count < keys.len() {
                keys.select_nth_unstable(count);
            }
            keys[..count].sort_unstable();
            order
                .iter_mut()
                .zip(&keys)
                .for_each(|(out, &key)| *out = position(key));
        }
    };
    if !order.is_empty() {
        set_aside(|| {
            order
                .par_chunks_mut(job * count)
                .zip(all.par_chunks(job * length))
                .for_each(sort)
        });
    }
    with_device(rows.device, || {
        Tensor::from_vec(order, [outer, &[count]].concat())
    })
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
