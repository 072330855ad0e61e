//! Comparing and merging code word by word, where a line is too coarse.

use diffy::{DiffOptions, Line};

use super::Versions;

/// Stands for a line break inside a word, since diffy compares lines.
const BREAK: &str = "\0";

/// All of `text`, as names, comments, runs of space and single marks.
pub fn split(text: &str) -> Vec<&str> {
    let is_name = |c: char| c.is_alphanumeric() || c == '_';
    let (mut words, mut rest) = (Vec::new(), text);
    while let Some(first) = rest.chars().next() {
        let end = match first {
            _ if rest.starts_with("//") => rest.find('\n'),
            _ if rest.starts_with("/*") => block_comment_end(rest).or(Some(1)),
            _ if first.is_whitespace() => rest.find(|c: char| !c.is_whitespace()),
            _ if is_name(first) => rest.find(|c| !is_name(c)),
            _ => Some(first.len_utf8()),
        };
        let (word, after) = rest.split_at(end.unwrap_or(rest.len()));
        words.push(word);
        rest = after;
    }
    words
}

/// Block comments nest.
fn block_comment_end(text: &str) -> Option<usize> {
    let mut ends = text.match_indices("*/").map(|(at, _)| at + 2);
    ends.find(|&end| text[..end].matches("/*").count() <= text[..end].matches("*/").count())
}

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
pub fn merge(texts: Versions<&str>) -> Option<String> {
    let lines = texts.map(|text| as_lines(&split(text)));
    let merged = lines.as_deref().merge_lines()?;
    Some(merged.replace('\n', "").replace(BREAK, "\n"))
}

fn as_lines(words: &[&str]) -> String {
    let line = |word: &&str| word.replace('\n', BREAK) + "\n";
    words.iter().map(line).collect()
}
