//! Operations on block arrays. Each works out its result's layout, and then fills it.

use super::block_array::filled;
use super::error::require;
use super::summa::{multiply_blocks, reduce_blocks};
use super::{ArrayGrid, BlockArray, BlockLayout, GridError};
use crate::tensor::{Int, Ints, Tensor};

impl BlockArray<'_> {
    /// Applies an elementwise function to each block. No elements are sent.
    ///
    /// `f` is also called once on a single 1, to learn the type of its results.
    ///
    /// # Errors
    ///
    /// If `f` changes a block's shape.
    pub fn map(&self, f: impl Fn(&Tensor) -> Tensor) -> Result<Self, GridError> {
        self.begin("map")?;
        let layout = self.result(self.grid(), &f(&self.sample()))?;
        let blocks = self.blocks().map(|(entry, block)| (entry.into(), f(block)));
        Self::from_blocks(self.world(), &layout, blocks.collect())
    }

    /// Applies an elementwise function to two arrays, with broadcasting. They may be cut and placed
    /// differently, and the result is cut as [`ArrayGrid::broadcast`] says.
    ///
    /// `f` must broadcast, as the tensor operators do. It is also called once on two 1s.
    ///
    /// # Errors
    ///
    /// If the shapes do not broadcast, or `f` returns another shape than theirs.
    pub fn zip(
        &self,
        other: &Self,
        f: impl Fn(&Tensor, &Tensor) -> Tensor,
    ) -> Result<Self, GridError> {
        other.begin(&format!("zip {} with", self.layout()))?;
        let grid = self.grid().broadcast(other.grid())?;
        let layout = self.result(&grid, &f(&self.sample(), &other.sample()))?;
        let operand = |array: &Self| {
            let shape = array.grid().shape();
            array.fetch_for(&layout, |entry| {
                let slices = grid.slices(entry).split_off(entry.len() - shape.len());
                let unstretched = |(range, &length)| if length == 1 { 0..1 } else { range };
                slices.into_iter().zip(shape).map(unstretched).collect()
            })
        };
        let (left, right) = (operand(self)?, operand(other)?);
        Self::build(self.world(), &layout, |entry| {
            Ok(f(&left[entry], &right[entry]))
        })
    }

    /// The array whose axis `i` is this one's axis `order[i]`.
    ///
    /// # Errors
    ///
    /// Unless `order` names each axis once.
    pub fn permute(&self, order: impl Ints) -> Result<Self, GridError> {
        let order = order.to_isizes().map(|axis| self.axis(axis));
        let order = order.collect::<Result<Vec<_>, _>>()?;
        self.begin(&format!("permute by {order:?}"))?;
        let shape = self.grid().shape();
        require!(
            order.len() == shape.len() && (0..shape.len()).all(|axis| order.contains(&axis)),
            "cannot permute {shape:?} by {order:?}: it must name each axis once"
        );
        let layout = self.layout().with_grid(self.grid().permuted(&order))?;
        let parts = self.fetch_for(&layout, |entry| {
            let mut source = vec![0; entry.len()];
            (order.iter().zip(entry)).for_each(|(&axis, &position)| source[axis] = position);
            self.grid().slices(&source)
        })?;
        Self::build(self.world(), &layout, |entry| {
            Ok(parts[entry].permute(&order))
        })
    }

    /// The array with two axes swapped.
    ///
    /// # Errors
    ///
    /// If it lacks either.
    pub fn transpose(&self, first: impl Int, second: impl Int) -> Result<Self, GridError> {
        let mut order: Vec<usize> = (0..self.grid().shape().len()).collect();
        order.swap(self.axis(first)?, self.axis(second)?);
        self.permute(order)
    }

    /// The sum along `axis`, which vanishes.
    ///
    /// # Errors
    ///
    /// If there is no such axis.
    pub fn sum(&self, axis: impl Int) -> Result<Self, GridError> {
        self.reduce("sum", self.axis(axis)?, Some(0.0), &|x, axis| x.sum(axis))
    }

    /// The mean along `axis`, which vanishes.
    ///
    /// # Errors
    ///
    /// If there is no such axis, or the elements are not floats.
    pub fn mean(&self, axis: impl Int) -> Result<Self, GridError> {
        let (axis, dtype) = (self.axis(axis)?, self.grid().dtype());
        require!(dtype.is_float(), "cannot take the mean of {dtype}");
        let count = self.grid().shape()[axis] as f64;
        self.sum(axis)?.map(|sum| sum / count)
    }

    /// The maximum along `axis`, which vanishes.
    ///
    /// # Errors
    ///
    /// If there is no such axis, or it is empty.
    pub fn amax(&self, axis: impl Int) -> Result<Self, GridError> {
        let action = "take the maximum";
        self.reduce(action, self.axis(axis)?, None, &|x, axis| x.amax(axis))
    }

    /// The minimum along `axis`, which vanishes.
    ///
    /// # Errors
    ///
    /// If there is no such axis, or it is empty.
    pub fn amin(&self, axis: impl Int) -> Result<Self, GridError> {
        let action = "take the minimum";
        self.reduce(action, self.axis(axis)?, None, &|x, axis| x.amin(axis))
    }

    /// The sum of all the elements, as a plain tensor on every rank.
    pub fn sum_all(&self) -> Result<Tensor, GridError> {
        self.begin("sum")?;
        let mut sums = vec![filled(self.grid(), &[0], 0.0).sum_all()];
        sums.extend(self.blocks().map(|(_, block)| block.sum_all()));
        self.world().all_reduce(&Tensor::stack(&sums, 0).sum_all())
    }

    /// The product of two matrices. Its rows are cut as this one's, and its columns as `other`'s.
    ///
    /// If the two cut their inner axis differently, `other` is first cut again.
    ///
    /// # Errors
    ///
    /// Unless both have two axes, and the inner sizes match.
    pub fn matmul(&self, other: &Self) -> Result<Self, GridError> {
        other.begin(&format!("multiply {} by", self.layout()))?;
        let (left, right) = (self.grid(), other.grid());
        let refusal = format!("cannot multiply {:?} by {:?}", left.shape(), right.shape());
        let (&[rows, inner], &[depth, columns]) = (left.shape(), right.shape()) else {
            return Err(GridError::Invalid(refusal + ": both must have two axes"));
        };
        require!(
            inner == depth,
            "{refusal}: the inner sizes {inner} and {depth} differ"
        );
        let (height, step) = (left.block_shape()[0], left.block_shape()[1]);
        let width = right.block_shape()[1];
        let grid = ArrayGrid::new([rows, columns], [height, width], left.dtype())?;
        let layout = self.result(&grid, &self.sample().matmul(&other.sample()))?;
        if inner == 0 {
            return self.full(&layout, 0.0);
        }
        let recut = ArrayGrid::new(right.shape(), [step, width], right.dtype())?;
        let other = match recut == *right {
            true => other,
            false => &other.redistribute(&other.layout().with_grid(recut)?)?,
        };
        let blocks = multiply_blocks(self, other, &layout)?;
        Self::from_blocks(self.world(), &layout, blocks)
    }

    fn reduce(
        &self,
        action: &str,
        axis: usize,
        if_empty: Option<f64>,
        reduce: &dyn Fn(&Tensor, usize) -> Tensor,
    ) -> Result<Self, GridError> {
        let action = format!("{action} along axis {axis} of");
        self.begin(&action)?;
        let layout = self.result(&self.grid().reduced(axis), &reduce(&self.sample(), axis))?;
        let shape = self.grid().shape();
        if shape[axis] > 0 {
            let blocks = reduce_blocks(self, axis, &layout, reduce)?;
            return Self::from_blocks(self.world(), &layout, blocks);
        }
        let refusal = || GridError::Invalid(format!("cannot {action} {shape:?}: it is empty"));
        self.full(&layout, if_empty.ok_or_else(refusal)?)
    }

    fn full(&self, layout: &BlockLayout, value: f64) -> Result<Self, GridError> {
        let grid = layout.grid();
        Self::build(self.world(), layout, |entry| {
            Ok(filled(grid, &grid.block_shape_at(entry), value))
        })
    }

    /// A 1 with this array's type and number of axes. A rank with no blocks has nothing else from
    /// which to learn a result's type.
    fn sample(&self) -> Tensor {
        filled(self.grid(), &vec![1; self.grid().shape().len()], 1.0)
    }

    /// The layout for a result that is cut as `grid` is, and has the type of `sample`.
    fn result(&self, grid: &ArrayGrid, sample: &Tensor) -> Result<BlockLayout, GridError> {
        self.layout().with_grid(grid.with_dtype(sample.dtype())?)
    }

    /// `axis`, counted from the start.
    fn axis(&self, axis: impl Int) -> Result<usize, GridError> {
        let (axis, shape) = (axis.to_isize(), self.grid().shape());
        let dims = shape.len() as isize;
        require!(
            (-dims..dims).contains(&axis),
            "{shape:?} has no axis {axis}"
        );
        Ok(axis.rem_euclid(dims) as usize)
    }
}
