//! Task 0.4.
