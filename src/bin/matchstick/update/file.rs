//! Merging one file.

use super::{Merged, ThreeWay, losses, structure, words};
use crate::course::task::Holes;
use crate::source::ParsedFile;
use crate::system::files;

const BOM: &str = "\u{feff}";
const WHOLE: &str = "your version";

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
pub fn merge(path: &str, texts: ThreeWay<&str>, holes: Option<&Holes>) -> Option<Merged> {
    if texts.own == texts.new || texts.base == Some(texts.own) {
        return Some(texts.new.to_owned().into());
    }
    let mut merged = combine(path, texts, holes)?;
    if merged.displaced != [WHOLE] {
        let lines: Vec<&str> = texts.own.lines().collect();
        let lost = losses::lost_lines(texts, &merged.text).into_iter();
        merged.lost = lost.map(|at| (at + 1, lines[at].trim().into())).collect();
    }
    Some(merged)
}

fn combine(path: &str, texts: ThreeWay<&str>, holes: Option<&Holes>) -> Option<Merged> {
    let ThreeWay { base, own, new } = texts;
    let names = holes.map_or(&[][..], |holes| &holes.functions);
    let is_rust = path.ends_with(".rs");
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
        displaced: vec![WHOLE.into()],
        ..new.to_owned().into()
    }
}

/// The new opening comment and the student's lines of the old, over their kernel.
fn merge_kernel(path: &str, texts: ThreeWay<&str>) -> Option<Merged> {
    let halves = |text: &str| {
        let start = ParsedFile::read(path, text).ok()?.functions[0].start;
        Some((text[..start].to_owned(), text[start..].to_owned()))
    };
    let ((own_opening, body), (mut text, _)) = (halves(texts.own)?, halves(texts.new)?);
    if let Some((old_opening, _)) = texts.base.and_then(halves) {
        let [own, old] = [&own_opening, &old_opening].map(|it| Vec::from_iter(it.lines()));
        for at in words::only_in(&own, &old) {
            text += &format!("{}\n", own[at]);
        }
    }
    Some((text + &body).into())
}
