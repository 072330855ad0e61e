//! Task 1.5.
