//! The commands, apart from `grade`, `lab` and `audit`, which have modules of their own.

mod archive;
mod check;
mod class;
mod doctor;
mod gradescope;
mod help;
mod new;
mod next_step;
mod pack;
mod reset;
mod run;
mod status;
mod update;
mod watch;

pub use check::check;
pub use class::{class, rubric};
pub use doctor::{doctor, gpu_doctor};
pub use gradescope::{GradescopeOptions, gradescope};
pub use help::{hint, solution};
pub use new::new;
pub use pack::pack;
pub use reset::reset;
pub use run::run;
pub use status::status;
pub use update::update;
pub use watch::watch;
