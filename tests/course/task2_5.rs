//! Task 2.5.
