//! Task 0.3.
