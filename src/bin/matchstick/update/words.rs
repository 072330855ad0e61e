//! Comparing and merging code word by word, where a line is too coarse.

use diffy::{DiffOptions, Line};

use super::ThreeWay;
pub use crate::source::words::split;

/// Stands for a line break inside a word, since diffy compares lines.
const BREAK: &str = "\0";

/// The places in `one` of what `other` lacks, when the two are aligned.
pub fn only_in(one: &[&str], other: &[&str]) -> Vec<usize> {
    let (old, new) = (as_lines(one), as_lines(other));
    // With this much context there is a single hunk, which begins at the first word.
    let patch = DiffOptions::new()
        .set_context_len(one.len() + other.len())
        .create_patch(&old, &new);
    let lines = patch.hunks().iter().flat_map(|hunk| hunk.lines());
    let lines = lines.filter(|line| !matches!(line, Line::Insert(_)));
    let place = |(at, line)| matches!(line, &Line::Delete(_)).then_some(at);
    lines.enumerate().filter_map(place).collect()
}

/// Both sides' changes, if no two of them touch.
pub fn merge(texts: ThreeWay<&str>) -> Option<String> {
    let lines = texts.map(|text| as_lines(&split(text)));
    let merged = lines.as_deref().merge_lines()?;
    Some(merged.replace('\n', "").replace(BREAK, "\n"))
}

fn as_lines(words: &[&str]) -> String {
    let line = |word: &&str| word.replace('\n', BREAK) + "\n";
    words.iter().map(line).collect()
}
