//! Task 2.7.
