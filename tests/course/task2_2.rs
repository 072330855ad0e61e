//! Task 2.2.
