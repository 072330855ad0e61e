//! Turning values into short, safe text.

use std::fmt::Display;

/// `text` as XML shows it. Characters that XML forbids become U+FFFD.
pub(super) fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        match character {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '\t' | '\n' | '\r' => escaped.push(' '),
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => escaped.push(char::REPLACEMENT_CHARACTER),
            other => escaped.push(other),
        }
    }
    escaped
}

/// At most `limit` characters of `text`, the last being `…` if any were lost.
pub(super) fn shorten(text: &str, limit: usize) -> String {
    if text.chars().count() <= limit {
        return text.to_owned();
    }
    text.chars().take(limit - 1).chain(['…']).collect()
}

/// `value` to `digits` significant digits, with an exponent only if it is very large or small.
pub fn number(value: f64, digits: usize) -> String {
    let rounded: f64 = format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
    if rounded == 0.0 {
        "0".to_owned()
    } else if (1e-3..1e5).contains(&rounded.abs()) {
        format!("{rounded}")
    } else {
        format!("{rounded:e}")
    }
}

/// An element of an array, short enough for a cell.
pub(super) fn element(value: impl Display) -> String {
    let text = value.to_string();
    match text.parse() {
        Ok(value) if text.len() > 5 => {
            let mut tries = [3, 2].into_iter().map(|digits| number(value, digits));
            tries
                .find(|text| text.len() <= 6)
                .unwrap_or_else(|| number(value, 1))
        }
        _ => shorten(&text, 5),
    }
}
