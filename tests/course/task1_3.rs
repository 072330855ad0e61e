//! Task 1.3.
