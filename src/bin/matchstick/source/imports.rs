//! `use` lines, taken a name at a time.

use super::parts::{Kind, Part};
use crate::source::pieces::{self, Piece};

#[derive(PartialEq)]
pub struct Import {
    /// The name that it brings in. For a glob, the whole path.
    pub name: String,
    /// A `use` line for it alone.
    pub line: String,
}

/// The imports of `item`, which was parsed from `text`.
pub fn of(text: &str, item: &syn::Item) -> Vec<Import> {
    let import = |piece: Piece| Import {
        line: piece.text.trim().replace(" ;", ";"),
        name: piece.name,
    };
    let pieces = pieces::cut(text, std::slice::from_ref(item));
    pieces.into_iter().map(import).collect()
}

pub fn all<'a>(parts: &'a [Part]) -> impl Iterator<Item = &'a Import> {
    parts.iter().flat_map(|part| match &part.kind {
        Kind::Use(imports) => &imports[..],
        _ => &[],
    })
}

/// How many of `parts` give `name` a meaning.
pub fn meanings(parts: &[Part], name: &str) -> usize {
    let defined = parts.iter().filter(|part| part.name == name);
    defined.count() + all(parts).filter(|import| import.name == name).count()
}

/// Whether `name` is a word of `code`, outside its line comments.
pub fn is_mentioned(name: &str, code: &str) -> bool {
    let lines = code.lines().filter_map(|line| line.split("//").next());
    let mut words = lines.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_'));
    words.any(|word| word == name)
}
