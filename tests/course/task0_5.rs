//! Task 0.5.
