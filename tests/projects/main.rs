//! Runs the projects in `examples/` as a user would.

mod checkpoints;
mod exercises;
mod idx_files;
mod image_pictures;
mod images;
mod points;
mod run;
mod sentence_files;
mod sentiment;
