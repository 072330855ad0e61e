//! Task 0.1.
