//! Task 1.1.
