//! Showing how far a build has come, on stderr: a bar on a terminal, and a few lines anywhere else.

use std::collections::BTreeSet;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

const LONG_BUILD: &str = "Compiling what this needs. Later builds take seconds.";

pub struct BuildProgress<'a> {
    bar: ProgressBar,
    /// How many crates the build has. That is asked only once it has turned out to be a long one.
    count: &'a dyn Fn() -> Option<u64>,
    done: BTreeSet<String>,
}

impl<'a> BuildProgress<'a> {
    pub fn new(count: &'a dyn Fn() -> Option<u64>) -> Self {
        let bar = ProgressBar::no_length().with_style(style("{spinner} Compiling ({elapsed})"));
        bar.enable_steady_tick(Duration::from_millis(200));
        let done = BTreeSet::new();
        Self { bar, count, done }
    }

    /// Counts a dependency that is ready. It is `fresh` if an earlier build compiled it.
    pub fn note(&mut self, package: String, fresh: bool) {
        let is_new = self.done.insert(package);
        let done = self.done.len() as u64;
        self.bar.set_position(done);
        if fresh || !is_new {
            return;
        }
        let Some(total) = self.bar.length() else {
            self.bar.suspend(|| eprintln!("{LONG_BUILD}"));
            self.bar.set_length((self.count)().unwrap_or(done));
            return (self.bar).set_style(style("{bar:30} {pos} of {len} crates ({elapsed})"));
        };
        if self.bar.is_hidden() && done.is_multiple_of(total.div_ceil(4).max(1)) {
            eprintln!("  {done} of {total} crates");
        }
    }
}

impl Drop for BuildProgress<'_> {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the template is sound")
}
