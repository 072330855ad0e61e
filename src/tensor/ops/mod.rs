//! The operations on tensors, each beside its derivative.

pub(super) mod arithmetic;
pub(super) mod compare;
pub(super) mod cumsum;
pub(super) mod elementwise;
pub(super) mod extremes;
pub(super) mod indexing;
pub(super) mod join;
pub(super) mod matmul;
pub(super) mod overloads;
pub(super) mod prod;
pub(super) mod reduction_axes;
pub(super) mod reductions;
pub(super) mod sampling;
pub(super) mod split;
pub(super) mod views;
