//! The operations on tensors, each beside its derivative.

mod arithmetic;
mod compare;
mod cumsum;
mod elementwise;
mod extremes;
mod indexing;
mod join;
mod matmul;
mod overloads;
mod prod;
mod reduction_axes;
mod reductions;
mod sampling;
mod split;
mod views;
