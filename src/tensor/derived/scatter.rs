//! Writing elements at given positions: the reverse of `gather`.

use crate::profile;
use crate::tensor::operand::{Kind, check_devices};
use crate::tensor::{Int, Operand, Operation, Tensor, fuse, unrecorded};
use crate::tensor_ops::{DType, Fusion};

impl Tensor {
    /// This tensor with each element of `source` added where [`gather`](Self::gather) would read it.
    ///
    /// `source` is a number, or a tensor of this one's type that is no smaller than `index`.
    #[track_caller]
    pub fn scatter_add(
        &self,
        axis: impl Int,
        index: &Tensor,
        source: impl Into<Operand>,
    ) -> Tensor {
        let _name = profile::operation("scatter_add");
        let (axis, index, source) = self.to_scatter(axis, index, source.into());
        let detached = [self, &source, &index].map(Tensor::detach);
        if self.dims() > 0
            && let Some([sums]) =
                unrecorded(Fusion::Scatter { axis, adds: true }, &detached.each_ref())
        {
            let sums = Operation::new("scatter_add", sums).rule(self, Tensor::clone);
            return sums
                .rule(&source, move |grad| grad.gather(axis, &index))
                .finish();
        }
        self.detach()
            .with_an_axis()
            .pick("scatter into", axis, &index);
        let sums = self + self.placed(axis, &index, &source);
        sums.to_dtype(self.dtype())
    }

    /// Like [`scatter_add`](Self::scatter_add), but `source` replaces what was there. Where several
    /// elements go to one place, the last along `axis` stays, and it alone has a gradient.
    ///
    /// ```
    /// # use matchstick::prelude::*;
    /// let index = Tensor::from_vec(vec![2, 0], [2]);
    /// let written = Tensor::ones([3]).scatter(0, &index, Tensor::new([7., 8.]));
    /// assert_eq!(written.to_vec::<f32>(), [8., 1., 7.]);
    /// ```
    #[track_caller]
    pub fn scatter(&self, axis: impl Int, index: &Tensor, source: impl Into<Operand>) -> Tensor {
        let _name = profile::operation("scatter");
        let (axis, index, source) = self.to_scatter(axis, index, source.into());
        let composed = move |inputs: &[Tensor]| inputs[0].overwritten(axis, &inputs[2], &inputs[1]);
        let fusion = Fusion::Scatter { axis, adds: false };
        if self.dims() > 0
            && let Some(written) = fuse(fusion, &[self, &source, &index], composed)
        {
            return written;
        }
        self.detach()
            .with_an_axis()
            .pick("scatter into", axis, &index);
        self.overwritten(axis, &index, &source)
    }

    #[track_caller]
    fn overwritten(&self, axis: usize, index: &Tensor, source: &Tensor) -> Tensor {
        // Sorting brings equal positions together, so that all but the last can be made 0.
        let (index, order) = index.sort(axis, false);
        let next = (&index + 1).slice(axis, 1, usize::MAX, 1);
        let is_overwritten = (next.spread(axis, 0, 1, index.length(axis))).eq(&index + 1);
        let source = source.gather(axis, &order).masked_fill(&is_overwritten, 0);
        let is_written = self.placed(axis, &index, &index.ones_like()).gt(0);
        is_written.if_else(
            self.placed(axis, &index, &source).to_dtype(self.dtype()),
            self,
        )
    }

    /// For each of these i64 labels, a last axis of `classes` i64 that is 1 at the label and 0 elsewhere.
    #[track_caller]
    pub fn one_hot(&self, classes: usize) -> Tensor {
        let _name = profile::operation("one_hot");
        let all = self.positions(classes, |i| i);
        all.pick("find each label among classes of", 0, &self.flatten(0));
        self.unsqueeze(-1).eq(all).to_dtype(DType::I64)
    }

    /// The axis, and `index` and `source` in one shape, once it is known that their shapes fit.
    #[track_caller]
    fn to_scatter(
        &self,
        axis: impl Int,
        index: &Tensor,
        source: Operand,
    ) -> (usize, Tensor, Tensor) {
        let (axis, dtype) = (self.axis("scatter into", axis), self.dtype());
        let (x, index) = (self.detach().with_an_axis(), index.with_an_axis());
        let mut source = match source.0 {
            Kind::Tensor(source) => source.with_an_axis(),
            _ => source.converted(dtype, self).expand(index.shape()),
        };
        check_devices("scatter between", self, &source);
        let (own, places, given) = (x.shape(), index.shape(), source.shape());
        assert!(
            source.dtype() == dtype,
            "cannot scatter {} into {dtype}: convert one with `to_dtype`",
            source.dtype()
        );
        let fits = |i: usize| places[i] <= given[i] && (i == axis || places[i] <= own[i]);
        assert!(
            own.len() == places.len() && given.len() == places.len() && (0..own.len()).all(fits),
            "cannot scatter {given:?} into {own:?} along axis {axis} by an index of {places:?}: it \
             needs as many axes, none larger than the source's, and the others no larger than the target's"
        );
        x.check_index("scatter into", &index);
        for (axis, &length) in places.iter().enumerate() {
            if length < source.length(axis) {
                source = source.narrow(axis, 0, length);
            }
        }
        (axis, index, source)
    }

    /// Zeros in this tensor's shape, with `source` added where `index` says.
    #[track_caller]
    fn placed(&self, axis: usize, index: &Tensor, source: &Tensor) -> Tensor {
        let totals = (source.numbers()).scattered(axis, index, self.with_an_axis().shape());
        totals.reshape(self.shape())
    }
}
