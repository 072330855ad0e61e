//! Task 2.6.
