//! Keeping the meaning of the paths in a Rust file when modules move.
//!
//! The file is read word by word, and is not parsed, since a student's may be half written.

use std::ops::Range;

/// Each module that moves, as a path from `crate`, and where it goes.
pub type Moves = [(String, String)];

/// The words that begin a private item.
const ITEMS: &[&str] = &[
    "const", "enum", "fn", "mod", "static", "struct", "trait", "type",
];

/// The inside of a pair of braces, as it was before the moves.
#[derive(Clone)]
struct Scope {
    module: String,
    /// The path before the braces, if they are those of a `use`.
    group: Option<String>,
}

struct Rewriter<'a> {
    moves: &'a Moves,
    words: Vec<&'a str>,
    places: Vec<Range<usize>>,
    edits: Vec<(Range<usize>, String)>,
}

/// `text`, which was the file of `module`, with each path meaning what it did. No line moves.
pub fn follow(text: &str, module: &str, moves: &Moves) -> String {
    let places = word_places(text);
    let mut rewriter = Rewriter {
        moves,
        words: places.iter().map(|place| &text[place.clone()]).collect(),
        places,
        edits: Vec::new(),
    };
    rewriter.scan(module);
    let mut text = text.to_owned();
    for (place, new) in rewriter.edits.into_iter().rev() {
        text.replace_range(place, &new);
    }
    text
}

impl Rewriter<'_> {
    fn scan(&mut self, module: &str) {
        let mut scope = Scope {
            module: module.into(),
            group: None,
        };
        let (mut outer, mut last_path) = (Vec::new(), String::new());
        for at in 0..self.words.len() {
            match self.words[..=at] {
                [.., "{"] => {
                    outer.push(scope.clone());
                    if let [.., "mod", name] = self.words[..at] {
                        scope.module = step(&scope.module, name);
                    }
                    scope.group = self.words[..at]
                        .ends_with(&["::"])
                        .then(|| last_path.clone());
                }
                [.., "}"] => scope = outer.pop().unwrap_or(scope),
                [.., "pub", "(", "super"] => self.visibility(at, &scope.module),
                [word] | [.., ";" | "}" | "]", word]
                    if ITEMS.contains(&word) && outer.is_empty() && self.loses_a_child(module) =>
                {
                    let start = self.places[at].start;
                    self.edits.push((start..start, "pub(crate) ".into()));
                }
                [.., "::" | "." | "as", _] => {}
                [.., word] if is_name(word) && (scope.group.is_some() || self.is(at + 1, "::")) => {
                    last_path = self.path(at, &scope);
                }
                _ => {}
            }
        }
    }

    fn is(&self, at: usize, word: &str) -> bool {
        self.words.get(at) == Some(&word)
    }

    fn moved(&self, path: &str) -> String {
        let mut moves = self.moves.iter();
        let found = moves.find(|(old, _)| is_within(path, old));
        found.map_or(path.into(), |(old, new)| path.replacen(old, new, 1))
    }

    /// Whether a module leaves `parent`, and so would lose sight of what is private to it.
    fn loses_a_child(&self, parent: &str) -> bool {
        let mut moves = self.moves.iter();
        moves.any(|(old, new)| step(old, "super") == parent && !is_within(new, parent))
    }

    /// Widens the `pub(super)` at `at` to take in all that it did.
    fn visibility(&mut self, at: usize, module: &str) {
        let parent = step(&self.moved(module), "super");
        let (seen_from, mut wide) = (self.moved(&step(module, "super")), parent.clone());
        if self.loses_a_child(&step(module, "super")) {
            wide = "crate".into();
        }
        while !is_within(&seen_from, &wide) {
            wide = step(&wide, "super");
        }
        if wide != parent {
            let new = format!("in {wide}");
            let new = if wide == "crate" { wide } else { new };
            self.edits.push((self.places[at].clone(), new));
        }
    }

    /// Mends the path that begins at `start`, and returns what it meant.
    fn path(&mut self, start: usize, scope: &Scope) -> String {
        let mut meant = scope.group.clone().unwrap_or(scope.module.clone());
        let (mut at, mut astray) = (start, None);
        while self.words.get(at).is_some_and(|word| is_name(word)) && self.is_module(at) {
            let reached = step(&self.moved(&meant), self.words[at]);
            meant = step(&meant, self.words[at]);
            if reached != self.moved(&meant) {
                astray = Some((at, self.moved(&meant)));
            }
            if !self.is(at + 1, "::") {
                break;
            }
            at += 2;
        }
        if let Some((end, mut new)) = astray {
            if let Some(group) = &scope.group {
                new = new.replacen(&(self.moved(group) + "::"), "", 1);
            }
            let (name, is_leaf) = (self.words[end], !self.is(end + 1, "::"));
            if is_leaf && !self.is(end + 1, "as") && new.rsplit("::").next() != Some(name) {
                new += &format!(" as {name}");
            }
            let place = self.places[start].start..self.places[end].end;
            self.edits.push((place, new));
        }
        meant
    }

    /// Whether the name at `at` may be a module's. The last of a path may be that of a function of
    /// the same name, unless the file begins other paths with it.
    fn is_module(&self, at: usize) -> bool {
        let name = match self.words[at..] {
            [_, "::", ..] => return true,
            [_, "as", name, ..] => name,
            _ => self.words[at],
        };
        let mut windows = self.words.windows(3);
        windows.any(|it| it[0] != "::" && it[1..] == [name, "::"])
    }
}

/// Where `name` leads from `module`.
fn step(module: &str, name: &str) -> String {
    match name {
        "crate" => name.into(),
        "self" => module.into(),
        "super" => module.rsplit_once("::").map_or(module, |it| it.0).into(),
        _ => format!("{module}::{name}"),
    }
}

fn is_within(path: &str, module: &str) -> bool {
    let rest = path.strip_prefix(module);
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
}

fn is_name(word: &str) -> bool {
    word.starts_with(|c: char| c.is_alphanumeric() || c == '_')
}

/// Where the names, marks and literals of `text` are. Comments and space are left out.
fn word_places(text: &str) -> Vec<Range<usize>> {
    let (mut places, mut start) = (Vec::new(), 0);
    while start < text.len() {
        let rest = &text[start..];
        let length = match rest.starts_with("::") {
            true => 2,
            false => literal_length(rest).unwrap_or_else(|| super::words::first(rest).len()),
        };
        if !(rest.starts_with(char::is_whitespace)
            || ["//", "/*"].iter().any(|it| rest.starts_with(it)))
        {
            places.push(start..start + length);
        }
        start += length;
    }
    places
}

/// The length of the string or the character that begins `text`, if one does.
fn literal_length(text: &str) -> Option<usize> {
    match text.as_bytes() {
        [b'\'', b'\\', ..] => Some(text.get(3..)?.find('\'')? + 4),
        [b'\'', _, b'\'', ..] => Some(3),
        [b'r', b'#' | b'"', ..] => {
            let body = text[1..].trim_start_matches('#').strip_prefix('"')?;
            let opening = text.len() - body.len();
            let closing = format!("\"{}", &text[1..opening - 1]);
            Some(opening + body.find(&closing)? + closing.len())
        }
        [b'"', rest @ ..] => {
            let mut end = 0;
            while *rest.get(end)? != b'"' {
                end += if rest[end] == b'\\' { 2 } else { 1 };
            }
            Some(end + 2)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::follow;

    #[track_caller]
    fn check(module: &str, cases: &[(&str, &str)]) {
        let moves = [
            ("a::x", "a::ops::x"),
            ("a::y", "a::ops::z"),
            ("b::w", "c::w"),
        ];
        let moves = moves.map(|(old, new)| (format!("crate::{old}"), format!("crate::{new}")));
        for (old, new) in cases {
            assert_eq!(follow(old, module, &moves), *new);
        }
    }

    #[test]
    fn a_moved_file_still_reaches_what_it_did() {
        let cases = [
            ("use super::{T, *};", "use crate::a::{T, *};"),
            ("super::y::f(self.n", "crate::a::ops::z::f(self.n"),
            ("pub(super) fn f()", "pub(in crate::a) fn f()"),
            ("mod m { super::super::f() }", "mod m { crate::a::f() }"),
            ("'{'; mod m {} super::T", "'{'; mod m {} crate::a::T"),
        ];
        check("crate::a::x", &cases);
        check("crate::b::w", &[("pub(super) fn", "pub(crate) fn")]);
        let private = "pub(crate) mod own; pub fn f() { fn g() {} } pub(crate) const C: u8 = 1;";
        check(
            "crate::b",
            &[(&private.replace("pub(crate) ", ""), private)],
        );
        check("crate::b::own", &[("pub(super) fn", "pub(crate) fn")]);
        check("crate::a::x::own", &[("super::super::T", "crate::a::T")]);
    }

    #[test]
    fn a_path_to_a_moved_module_follows_it() {
        let cases = [
            ("use super::{T, x::f};", "use super::{T, ops::x::f};"),
            ("use super::{y}; y::f()", "use super::{ops::z as y}; y::f()"),
            ("crate::b::w::f()", "crate::c::w::f()"),
        ];
        check("crate::a::own", &cases);
        check("crate::a", &[("x::f()", "crate::a::ops::x::f()")]);
    }

    #[test]
    fn what_keeps_its_meaning_keeps_its_text() {
        let texts = [
            "mod m { use super::*; pub(super) fn f() { \"}\"; super::g() } }",
            "// super::T\n/* super::T */ \"\\\" super::T\" r#\"\" super::T\"#",
            "use crate::a::y; self::own::f(y(1), std::f64::MAX)",
        ];
        check("crate::a::x", &texts.map(|text| (text, text)));
    }
}
