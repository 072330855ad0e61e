//! Building a tensor from parts: the reverse of slicing.

use std::borrow::Borrow;

use crate::profile;
use crate::tensor::arguments::to_shape;
use crate::tensor::operand::{check_devices, common_dtype};
use crate::tensor::{Int, Operation, Tensor, unrecorded};
use crate::tensor_ops::Fusion;

impl Tensor {
    /// The tensors joined end to end along `axis`. Their other sizes must agree.
    ///
    /// As in PyTorch, a tensor of shape `[0]` is accepted, whatever the others' rank.
    #[track_caller]
    pub fn cat(tensors: &[impl Borrow<Tensor>], axis: impl Int) -> Tensor {
        let _name = profile::operation("cat");
        let tensors: Vec<&Tensor> = tensors.iter().map(Borrow::borrow).collect();
        Tensor::cat_along(&tensors, axis.to_isize())
    }

    #[track_caller]
    fn cat_along(tensors: &[&Tensor], axis: isize) -> Tensor {
        let first = *tensors
            .first()
            .expect("cannot join an empty list of tensors");
        let mut dtype = first.dtype();
        for tensor in tensors {
            check_devices("join", first, tensor);
            dtype = common_dtype("join", dtype, tensor.dtype());
            assert!(
                tensor.dims() > 0,
                "cannot join tensors of rank 0: use `stack`"
            );
        }
        let (model, axis) = match tensors.iter().find(|tensor| tensor.shape() != [0]) {
            Some(&model) => (model, model.axis("join", axis)),
            None => (first, 0),
        };
        let (mut parts, mut length) = (Vec::new(), 0_usize);
        for tensor in tensors {
            let mut tensor = tensor.to_dtype(dtype);
            if tensor.shape() == [0] {
                tensor = tensor.reshape(model.narrow(axis, 0, 0).shape());
            }
            let (a, b) = (model.shape(), tensor.shape());
            let agree = a.len() == b.len() && (0..a.len()).all(|i| i == axis || a[i] == b[i]);
            assert!(
                agree,
                "cannot join {a:?} and {b:?} along axis {axis}: the other sizes differ"
            );
            let start = length;
            length = length.saturating_add(b[axis]);
            parts.push((tensor, start));
        }
        let parts: Vec<_> = parts.iter().map(|(part, start)| (part, *start)).collect();
        Tensor::place(&parts, axis, 1, length)
    }

    /// The tensors, all of one shape, joined along a new axis, which is `axis` of the result.
    #[track_caller]
    pub fn stack(tensors: &[impl Borrow<Tensor>], axis: impl Int) -> Tensor {
        let _name = profile::operation("stack");
        let mut layers = Vec::new();
        for tensor in tensors.iter().map(Borrow::borrow) {
            let (first, shape) = (tensors[0].borrow().shape(), tensor.shape());
            assert!(
                first == shape,
                "cannot stack {first:?} and {shape:?}: the shapes differ"
            );
            layers.push(tensor.unsqueeze(axis));
        }
        Tensor::cat(&layers, axis)
    }

    /// Adds zeros before and after each of the last axes. A negative amount cuts instead.
    ///
    /// As in PyTorch, the first pair is for the last axis, the second for the one before, and so on.
    ///
    /// ```
    /// # use matchstick::prelude::*;
    /// assert_eq!(Tensor::new([1., 2.]).pad(&[(2, -1)]).to_vec::<f32>(), [0., 0., 1.]);
    /// ```
    #[track_caller]
    pub fn pad(&self, amounts: &[(isize, isize)]) -> Tensor {
        let _name = profile::operation("pad");
        let shape = self.shape();
        assert!(
            amounts.len() <= shape.len(),
            "cannot pad {shape:?} by {amounts:?}: too few axes"
        );
        let (mut kept, mut starts, mut whole) = (self.clone(), Vec::new(), shape.to_vec());
        for (axis, &(before, after)) in (0..shape.len()).rev().zip(amounts) {
            let [skipped, dropped] = [before, after].map(|amount| amount.min(0).unsigned_abs());
            let [before, after] = [before, after].map(|amount| amount.max(0).unsigned_abs());
            let Some(length) = shape[axis].checked_sub(skipped.saturating_add(dropped)) else {
                panic!("cannot pad {shape:?} by {amounts:?}: axis {axis} is too short to cut so");
            };
            if length < shape[axis] || before + after > 0 {
                kept = kept.narrow(axis, skipped, length);
                whole[axis] = length.saturating_add(before + after);
                starts.push((axis, before));
            }
        }
        // The first axis alone could take gigabytes, before a later one turned out not to fit.
        self.check_room(
            "pad",
            &to_shape("pad a tensor to", whole.clone()),
            self.dtype(),
        );
        if let [(columns, left), (rows, top)] = starts[..]
            && rows + 2 == shape.len()
        {
            let [height, width] = [rows, columns].map(|axis| kept.length(axis));
            let margins = [
                [top, whole[rows] - top - height],
                [left, whole[columns] - left - width],
            ];
            if let Some([padded]) = unrecorded(Fusion::Pad(margins), &[&kept.detach()]) {
                let rule = move |grad: &Tensor| {
                    grad.narrow(rows, top, height).narrow(columns, left, width)
                };
                return Operation::new("pad", padded).rule(&kept, rule).finish();
            }
        }
        for (axis, start) in starts {
            kept = Tensor::place(&[(&kept, start)], axis, 1, whole[axis]);
        }
        kept
    }

    /// The reverse of a [`slice`](Self::slice): zeros, `length` long on `axis`, with this tensor's
    /// elements at `start` and at every `step` after it. They must all fit.
    ///
    /// ```
    /// # use matchstick::prelude::*;
    /// assert_eq!(Tensor::new([7., 8.]).spread(0, 1, 2, 5).to_vec::<f32>(), [0., 7., 0., 8., 0.]);
    /// ```
    #[track_caller]
    pub fn spread(&self, axis: impl Int, start: usize, step: usize, length: usize) -> Tensor {
        let _name = profile::operation("spread");
        let (axis, shape) = (self.axis("spread", axis), self.shape());
        assert!(
            !shape.is_empty()
                && step > 0
                && start <= length
                && shape[axis] <= (length - start).div_ceil(step),
            "cannot spread axis {axis} of {shape:?} from {start} by steps of {step}: \
             it does not fit in {length}"
        );
        Tensor::place(&[(self, start)], axis, step, length)
    }

    /// Zeros, `length` long on `axis`, with each part written from its start at every `step`.
    #[track_caller]
    pub(in crate::tensor) fn place(
        parts: &[(&Tensor, usize)],
        axis: usize,
        step: usize,
        length: usize,
    ) -> Tensor {
        let first = parts[0].0;
        let mut shape = first.shape().to_vec();
        shape[axis] = length;
        let shape = to_shape("join tensors into", shape);
        let arrays: Vec<_> = parts
            .iter()
            .map(|&(part, start)| (&part.array, start))
            .collect();
        let backend = first.backend_for("extend", &shape, first.dtype());
        let whole = first.sibling(backend.place(&arrays, axis, step, &shape));
        let mut whole = Operation::new("join", whole);
        for &(part, start) in parts {
            let end = start
                .saturating_add(part.length(axis).saturating_mul(step))
                .min(length);
            whole = whole.rule(part, move |grad| grad.slice_between(axis, start, end, step));
        }
        whole.finish()
    }
}
