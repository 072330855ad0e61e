//! Cutting a tensor into parts whose gradients are joined once.
//!
//! The gradient of a slice is as large as the whole, so n slices would make n such arrays and add them
//! up. Here each part's rule only puts its gradient aside, and passes nothing on to a *hub*. The backward
//! pass reaches the hub after every part, and its rule joins what was put aside.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use crate::module::Id;
use crate::scoped::{self, Setting};
use crate::tensor::{Operation, Tensor, is_recording};

/// For each hub, the gradients that its parts have had, each with where its part begins.
type PutAside = Rc<RefCell<HashMap<Id, Vec<(Tensor, usize)>>>>;

thread_local! {
    static PUT_ASIDE: Setting<PutAside> = const { Setting::new(None) };
}

/// Until the result is dropped, a backward pass has a place of its own to put gradients aside.
pub(super) fn begin_pass() -> impl Sized {
    scoped::set(&PUT_ASIDE, PutAside::default())
}

fn put_aside() -> PutAside {
    scoped::get(&PUT_ASIDE).expect("rules run only in a backward pass")
}

impl Tensor {
    /// Views of consecutive parts of `axis`, of these `lengths`. Unless it `stays`, the axis is dropped.
    pub(in crate::tensor) fn parts(
        &self,
        axis: usize,
        lengths: &[usize],
        stays: bool,
    ) -> Vec<Tensor> {
        let (has_hub, whole) = (self.is_tracked() && is_recording(), self.length(axis));
        let (id, mut end) = (Id::fresh(), 0);
        let join = move |_: &Tensor| {
            let grads = put_aside().borrow_mut().remove(&id).unwrap_or_default();
            let grads = Vec::from_iter(grads.iter().map(|(grad, start)| (grad, *start)));
            Tensor::place(&grads, axis, 1, whole)
        };
        let nothing = has_hub.then(|| self.zeros_like().narrow(axis, 0, 0));
        let hub = (nothing.clone()).map(|it| Operation::new("split", it).rule(self, join).finish());
        let source = if has_hub { self.detach() } else { self.clone() };
        let part = |&length: &usize| {
            let start = end;
            end += length;
            let part = source.slice_between(axis, start, end, 1);
            let part = if stays { part } else { part.squeeze(axis) };
            let (Some(hub), Some(nothing)) = (&hub, nothing.clone()) else {
                return part;
            };
            let rule = move |grad: &Tensor| {
                let grad = if stays {
                    grad.clone()
                } else {
                    grad.unsqueeze(axis)
                };
                put_aside()
                    .borrow_mut()
                    .entry(id)
                    .or_default()
                    .push((grad, start));
                nothing.clone()
            };
            Operation::new("split", part).rule(hub, rule).finish()
        };
        lengths.iter().map(part).collect()
    }
}
