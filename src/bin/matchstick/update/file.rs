//! Merging one file.

use super::{Merged, Versions, structure};
use crate::files;
use crate::source::Source;
use crate::task::Holes;

const BOM: &str = "\u{feff}";

/// A file's text with no byte-order mark and plain line ends, if it is text.
pub fn plain(bytes: &[u8]) -> Option<String> {
    Some(files::text(bytes).ok()?.replace("\r\n", "\n"))
}

/// `text` with the byte-order mark and the line ends that `model` has.
pub fn styled_like(model: &[u8], text: &str) -> String {
    let has_bom = model.starts_with(BOM.as_bytes());
    let has_crlf = model.windows(2).any(|pair| pair == b"\r\n");
    let text = text.replace('\n', if has_crlf { "\r\n" } else { "\n" });
    format!("{}{text}", if has_bom { BOM } else { "" })
}

/// `None` if the file holds a task's work, and must parse before it can be merged.
pub fn merge(path: &str, texts: Versions<&str>, holes: Option<&Holes>) -> Option<Merged> {
    let Versions { base, own, new } = texts;
    let names = holes.map_or(&[][..], |holes| &holes.functions);
    let is_rust = path.ends_with(".rs");
    // Cargo rewrites the lock file, and no one reads an old book.
    let is_expendable = path == "Cargo.lock" || (base.is_none() && path.starts_with("book/"));
    if own == new || base == Some(own) || is_expendable {
        return Some(new.to_owned().into());
    }
    let by_lines = texts.merge_lines();
    if let Some(text) = by_lines.filter(|text| !is_rust || structure::is_sound(own, text, names)) {
        return Some(text.into());
    }
    // With no base, a test that the course dropped would pass for one that the student added.
    let is_stale_test = base.is_none() && path.starts_with("tests/") && !path.ends_with("/main.rs");
    match holes {
        Some(holes) if holes.is_kernel() => merge_kernel(path, texts),
        Some(_) => structure::merge(texts, names),
        None if is_rust && !is_stale_test => {
            Some(structure::merge(texts, names).unwrap_or_else(|| replaced(new)))
        }
        None => Some(replaced(new)),
    }
}

/// The new version, in place of all of the student's.
pub fn replaced(new: &str) -> Merged {
    Merged {
        displaced: vec!["your version".into()],
        ..new.to_owned().into()
    }
}

/// The new opening comment, over the student's kernel.
fn merge_kernel(path: &str, texts: Versions<&str>) -> Option<Merged> {
    let halves = |text: &str| {
        let start = Source::read(path, text).ok()?.functions[0].start;
        Some((text[..start].to_owned(), text[start..].to_owned()))
    };
    let ((own_opening, body), (opening, _)) = (halves(texts.own)?, halves(texts.new)?);
    let is_given = |line| opening.contains(line) || texts.base.is_some_and(|it| it.contains(line));
    let mut merged = Merged::from(format!("{opening}{body}"));
    if !own_opening.lines().all(is_given) {
        merged.displaced.push("your opening comment".into());
    }
    Some(merged)
}
