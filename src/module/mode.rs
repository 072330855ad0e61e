//! Training and evaluation.

use std::sync::atomic::{AtomicBool, Ordering};

/// Whether a model is learning or being used. Some layers behave differently in the two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// The model is being trained.
    #[default]
    Train,
    /// The model is being evaluated or used.
    Eval,
}

/// Where a module remembers its [`Mode`]. By default that is [`Mode::Train`].
#[derive(Debug, Default)]
pub struct ModeCell {
    evaluating: AtomicBool,
}

impl ModeCell {
    /// The mode now.
    pub fn get(&self) -> Mode {
        match self.evaluating.load(Ordering::Relaxed) {
            true => Mode::Eval,
            false => Mode::Train,
        }
    }

    /// Changes the mode.
    pub fn set(&self, mode: Mode) {
        self.evaluating.store(mode == Mode::Eval, Ordering::Relaxed);
    }
}
