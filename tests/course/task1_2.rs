//! Task 1.2.
