//! Task 2.4.
