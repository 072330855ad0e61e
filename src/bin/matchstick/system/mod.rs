//! Files, processes and the terminal. Nothing here knows of the course.

pub mod backup;
pub mod files;
pub mod keys;
pub mod machine;
pub mod process;
pub mod saves;
