//! Functions that the course has students write, and that the library itself never calls.
//!
//! The `exercises` project runs them.

pub mod embedding;
pub mod ladder;
pub mod newton;
pub mod numerics;
pub mod optimizers;
pub mod properties;
pub mod views;
