//! What the lab knows, which its threads change and the browser asks for.

use std::collections::BTreeMap;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Instant, UNIX_EPOCH};

use serde_json::Value;

use super::build::Compilation;
use super::verdicts::Verdict;
use crate::course::task::TaskId;

pub struct State {
    /// It grows with each save. A build or a verdict is up to date if it has the same.
    pub revision: u64,
    pub build: Option<Arc<Compilation>>,
    pub verdicts: BTreeMap<TaskId, Verdict>,
    /// When the check that is running began, if one is.
    pub checking: Option<Instant>,
    /// What the student is looking at. Only that is brought up to date, as builds must take turns.
    pub attention: Attention,
    /// The course map.
    pub tasks: Value,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Attention {
    /// A page that runs their code.
    Pages,
    Task(TaskId),
    Elsewhere,
}

pub struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

impl Default for Shared {
    fn default() -> Self {
        let state = State {
            // A tab that has slept through a restart must not find its old revision here.
            revision: UNIX_EPOCH.elapsed().map_or(0, |it| it.as_millis() as u64),
            build: None,
            verdicts: BTreeMap::new(),
            checking: None,
            attention: Attention::Elsewhere,
            tasks: Value::Null,
        };
        Self {
            state: Mutex::new(state),
            changed: Condvar::new(),
        }
    }
}

impl Shared {
    pub fn read(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.read());
        self.changed.notify_all();
    }

    /// Sleeps until `job` finds something in the state.
    pub fn wait_for<T>(&self, job: impl Fn(&State) -> Option<T>) -> T {
        let mut state = self.read();
        loop {
            match job(&state) {
                Some(job) => return job,
                None => state = self.changed.wait(state).unwrap(),
            }
        }
    }
}
