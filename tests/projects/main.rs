//! Runs the projects in `examples/` as a user would.

mod exercises;
mod idx_files;
mod images;
mod points;
mod run;
