//! Functions that the course has students write, and that the library itself never calls.
//!
//! The `exercises` project runs them.

pub mod chunked;
pub mod embedding;
pub mod filters;
pub mod ladder;
pub mod newton;
pub mod numerics;
pub mod optimizers;
pub mod properties;
pub mod views;

fn width_of(data: &crate::tensor_data::TensorData<f64>) -> usize {
    data.shape()[1]
}
