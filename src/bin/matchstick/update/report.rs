//! Telling the student what an update changes.

use std::collections::BTreeSet;

use diffy::{DiffOptions, Line};

use super::Merged;
use super::file::plain;
use crate::style::listed;
use crate::system::files::Tree;

pub const NO_BASE: &str = "There is no record of the files that this workspace began with. Your \
    bodies and whatever you added are kept, and the rest is now the course's.";

/// A line for each file that changes, and the changes in full as a unified diff.
pub fn changes(
    before: &Tree<Vec<u8>>,
    written: &Tree<Vec<u8>>,
    removed: &BTreeSet<String>,
) -> (String, String) {
    let (mut summary, mut diff) = (String::new(), String::new());
    for path in written.keys().chain(removed).collect::<BTreeSet<_>>() {
        let versions = [before.get(path), written.get(path)];
        let [old, new] = versions.map(|bytes| bytes.and_then(|it| plain(it)).unwrap_or_default());
        let patch = DiffOptions::new()
            .set_original_filename(format!("old/{path}"))
            .set_modified_filename(format!("new/{path}"))
            .create_patch(&old, &new);
        let lines = || patch.hunks().iter().flat_map(|hunk| hunk.lines());
        let more = lines().filter(|it| matches!(it, Line::Insert(_))).count();
        let fewer = lines().filter(|it| matches!(it, Line::Delete(_))).count();
        summary += &match versions {
            [None, _] => format!("  added    {path}\n"),
            [_, None] => format!("  removed  {path}\n"),
            _ => format!("  changed  {path} (+{more} -{fewer})\n"),
        };
        diff += &patch.to_string();
    }
    (summary, diff)
}

/// Names what of the student's is only in `copy`, and quotes its lines.
pub(super) fn left_out(path: &str, merged: &Merged, copy: &str) -> String {
    let what = match &merged.displaced[..] {
        [] => "some of what you wrote".into(),
        names => listed(names),
    };
    let mut note = format!("{path} has no place for {what}: that is kept in {copy}.");
    for (number, line) in &merged.lost {
        note += &format!("\n  {number:>6} | {line}");
    }
    note
}

pub fn notes(notes: &[String]) -> String {
    if notes.is_empty() {
        return String::new();
    }
    format!("\nLook at these:\n  {}\n", notes.join("\n  "))
}
