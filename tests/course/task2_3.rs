//! Task 2.3.
