//! Running one test in a process of its own, to limit its memory or to kill it.

use std::alloc::System;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

#[global_allocator]
static ALLOCATOR: cap::Cap<System> = cap::Cap::new(System, usize::MAX);

const FOLDER: &str = "MATCHSTICK_TEST_FOLDER";

/// A command that runs only the calling test, in which [`given_folder`] will return `folder`.
pub fn this_test_again(folder: &Path) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    let thread = std::thread::current();
    command.args([thread.name().unwrap(), "--exact", "--include-ignored"]);
    // Running out of memory while printing a backtrace would hang a failing test.
    command.env(FOLDER, folder).env("RUST_BACKTRACE", "0");
    command
}

/// In a process that [`this_test_again`] started, the folder to work in.
pub fn given_folder() -> Option<PathBuf> {
    env::var_os(FOLDER).map(PathBuf::from)
}

/// Runs `test` in an empty folder, with no more than `megabytes` of memory.
pub fn within_memory(megabytes: usize, test: impl FnOnce(&Path)) {
    if let Some(folder) = given_folder() {
        ALLOCATOR.set_limit(megabytes << 20).unwrap();
        return test(&folder);
    }
    let folder = tempfile::tempdir().unwrap();
    let output = this_test_again(folder.path()).output().unwrap();
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(stdout.contains(" 1 passed"), "{stdout}{stderr}");
}

/// Runs `work`, and ends the process if it allocates. For use inside [`within_memory`].
pub fn with_no_memory<T>(work: impl FnOnce() -> T) -> T {
    let limit = ALLOCATOR.limit();
    ALLOCATOR.set_limit(ALLOCATOR.allocated()).unwrap();
    let result = work();
    ALLOCATOR.set_limit(limit).unwrap();
    result
}
