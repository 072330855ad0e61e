//! The operations that real models need beyond those of the course. Nearly all are composed from
//! others, and so have their derivatives, and run on every device, with no rule or kernel of their own.

mod conv_transpose;
mod einsum;
mod logic;
pub(super) mod masking;
mod math;
mod norms;
mod rearrange;
pub(super) mod resample;
mod rounding;
mod scatter;
mod selection;
mod sorting;
pub(super) mod subscripts;
