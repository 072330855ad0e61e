//! Cutting text into words, whether or not it is valid Rust.

/// All of `text`, as names, comments, runs of space and single marks.
pub fn split(mut text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    while !text.is_empty() {
        let word = first(text);
        words.push(word);
        text = &text[word.len()..];
    }
    words
}

/// The word that begins `text`.
pub fn first(text: &str) -> &str {
    let is_name = |c: char| c.is_alphanumeric() || c == '_';
    let end = text.chars().next().and_then(|first| match first {
        '/' if text.starts_with("//") => text.find('\n'),
        '/' if text.starts_with("/*") => block_comment_end(text).or(Some(1)),
        _ if first.is_whitespace() => text.find(|c: char| !c.is_whitespace()),
        _ if is_name(first) => text.find(|c| !is_name(c)),
        _ => Some(first.len_utf8()),
    });
    &text[..end.unwrap_or(text.len())]
}

/// Block comments nest.
fn block_comment_end(text: &str) -> Option<usize> {
    let mut ends = text.match_indices("*/").map(|(at, _)| at + 2);
    ends.find(|&end| text[..end].matches("/*").count() <= text[..end].matches("*/").count())
}
