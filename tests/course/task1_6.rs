//! Task 1.6.
