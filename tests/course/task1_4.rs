//! Task 1.4.
