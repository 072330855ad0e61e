//! Task 0.2.
