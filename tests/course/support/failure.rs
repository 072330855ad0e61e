//! Catching a failure, and putting it into words.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Mutex;

/// Why a test failed.
#[derive(Clone)]
pub struct Failure {
    pub what: String,
    pub input: Option<String>,
    pub cause: Option<&'static str>,
    /// It ran into a `todo!()`, so there is no mistake to look for.
    pub unwritten: bool,
}

thread_local! {
    static SUSPECTED: Cell<Option<&'static str>> = const { Cell::new(None) };
}

static LAST_PANIC: Mutex<String> = Mutex::new(String::new());

/// Names a likelier cause than the test's own, should this input fail while `seen` is true.
///
/// Call it before the comparison, with a sign of one particular mistake. The first sign seen wins.
pub fn suspect(seen: bool, cause: &'static str) {
    if seen && SUSPECTED.get().is_none() {
        SUSPECTED.set(Some(cause));
    }
}

impl Failure {
    pub fn new(what: String) -> Self {
        Self {
            what,
            input: None,
            cause: SUSPECTED.get(),
            unwritten: false,
        }
    }

    /// Ends the test with this failure.
    pub fn raise(self) -> ! {
        panic::resume_unwind(Box::new(self))
    }

    pub fn describe(&self, usual_cause: &str) -> String {
        let mut text = self.what.clone();
        if !self.unwritten {
            text.extend(self.input.iter().map(|input| format!("\n{input}")));
            text += &format!("\nlikely cause: {}", self.cause.unwrap_or(usual_cause));
        }
        text
    }
}

/// From now on, a panic is noted for [`attempt`] and prints nothing.
pub fn silence_panics() {
    panic::set_hook(Box::new(|info| {
        let payload = info.payload();
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text
            .or(payload.downcast_ref::<&str>().copied())
            .unwrap_or("no message");
        let place = info
            .location()
            .map(|at| format!("{}:{}", at.file(), at.line()));
        *LAST_PANIC.lock().unwrap() = format!("{}: {text}", place.unwrap_or_default());
    }));
}

/// Runs `work`, and returns the failure that it raised or the panic that it met.
pub fn attempt(work: &mut dyn FnMut()) -> Result<(), Failure> {
    let outer = SUSPECTED.take();
    let result = panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        payload
            .downcast::<Failure>()
            .map_or_else(|_| last_panic(), |failure| *failure)
    });
    SUSPECTED.set(outer);
    result
}

fn last_panic() -> Failure {
    let panic = LAST_PANIC.lock().unwrap().clone();
    match panic.split_once(": not yet implemented") {
        Some((places, note)) => {
            // A blank kernel names its own file, after the place in Rust that found it so.
            let place = places.rsplit(": ").next().unwrap_or(places);
            Failure {
                unwritten: true,
                ..Failure::new(format!("{place} is not written yet{note}"))
            }
        }
        None => Failure::new(format!("panicked at {panic}")),
    }
}
