//! Functions that the course has students write, and that the library itself never calls.
//!
//! The `exercises` project runs them.

pub mod chunked;
pub mod filters;
pub mod ladder;
pub mod newton;
pub mod numerics;
pub mod properties;
pub mod views;
