//! Merging a Rust file by its parts: the new file, with the student's work put back into it.

use super::{Merged, ThreeWay, holes, words};
use crate::source::imports::Import;
use crate::source::parts::{Part, Shape};
use crate::source::walk::cut;

/// Whether a merge by lines left the student's code able to work as it did. Changes that are lines
/// apart can still clash: a parameter renamed, an import dropped, a name defined twice.
pub fn is_sound(own: &str, merged: &str, holes: &[String]) -> bool {
    let Ok(own) = cut(own) else {
        return true;
    };
    let Ok(merged) = cut(merged) else {
        return false;
    };
    let is_written = |part: &&Part| holes.contains(&part.name) && !part.is_untouched_hole();
    let is_intact = |part: &Part| find(&merged, part).is_some_and(|it| holes::agree(part, it));
    let is_used = |name| {
        let mut code = merged.iter().filter(|part| part.is_named());
        code.any(|part| is_mentioned(name, part.text))
    };
    let twice = |parts: &[Part]| parts.iter().filter(|it| it.is_second_of_its_name()).count();
    own.iter().filter(is_written).all(is_intact)
        && twice(&merged) <= twice(&own)
        && imports(&own)
            .chain(imports(&merged))
            .all(|it| match meanings(&merged, &it.name) {
                0 => !is_used(&it.name),
                count => count <= meanings(&own, &it.name).max(1),
            })
}

/// `None` if the student's version does not parse.
pub fn merge(texts: ThreeWay<&str>, holes: &[String]) -> Option<Merged> {
    let (own, new) = (cut(texts.own).ok()?, cut(texts.new).ok()?);
    let base = texts.base.and_then(|base| cut(base).ok());
    let mut merger = Merger {
        base: base.as_deref(),
        own: &own,
        new: &new,
        holes,
        added: vec![String::new(); new.len() + 1],
        result: Merged::default(),
    };
    let merged: Vec<String> = new.iter().map(|part| merger.merge_part(part)).collect();
    merger.add_own_parts();
    let mut text = String::new();
    for ((part, merged), added) in new.iter().zip(merged).zip(&merger.added) {
        // The space after what the student added is theirs too.
        let spaced = find(&own, part).filter(|_| !added.is_empty() && part.is_named());
        text += added;
        append(&mut text, spaced.unwrap_or(part).gap, &merged);
    }
    text += &merger.added[new.len()];
    merger.result.text = format!("{}\n", text.trim_start());
    cut(&merger.result.text).ok()?;
    Some(merger.result)
}

struct Merger<'a> {
    base: Option<&'a [Part<'a>]>,
    own: &'a [Part<'a>],
    new: &'a [Part<'a>],
    holes: &'a [String],
    /// What goes before each new part, and after the last.
    added: Vec<String>,
    result: Merged,
}

impl<'a> Merger<'a> {
    fn in_base(&self, part: &Part) -> Option<&'a Part<'a>> {
        find(self.base?, part)
    }

    /// The text for one of the new file's parts.
    fn merge_part(&mut self, new: &Part) -> String {
        match &new.shape {
            Shape::Use(imports) => return self.remaining_imports(new, imports),
            Shape::Opening(_) => return self.merge_opening(new),
            _ => {}
        }
        let Some(own) = find(self.own, new).filter(|own| own.is_named() && own.text != new.text)
        else {
            return new.text.into();
        };
        let base = self.in_base(new);
        let is_hole = self.holes.contains(&new.name) || base.is_some_and(Part::is_untouched_hole);
        if base.is_some_and(|base| base.text == own.text) {
            return new.text.into();
        }
        if is_hole && let Some(text) = holes::merge(ThreeWay { base, own, new }, &mut self.result) {
            return text;
        }
        let Some(base) = base else {
            self.result.displaced.push(quoted(own));
            return new.text.into();
        };
        let texts = ThreeWay {
            base: Some(base.text),
            own: own.text,
            new: new.text,
        };
        texts.merge_lines().unwrap_or_else(|| {
            self.result.overruled.push(quoted(own));
            own.text.into()
        })
    }

    /// The start of an `impl` or a trait. Its other versions are those that hold the same members.
    fn merge_opening(&mut self, new: &Part) -> String {
        let counterpart = |parts: &'a [Part<'a>]| {
            let members = self.new.iter().filter(|it| it.block == new.block);
            let mut members = members.filter(|it| it.is_named());
            Some(parts[members.find_map(|it| find(parts, it)?.block)?].text)
        };
        let (Some(base), Some(own)) = (self.base.and_then(counterpart), counterpart(self.own))
        else {
            return new.text.into();
        };
        let merged = words::merge(ThreeWay {
            base: Some(base),
            own,
            new: new.text,
        });
        let parses = |text: &String| cut(&format!("{text}}}")).is_ok();
        merged.filter(parses).unwrap_or_else(|| {
            self.result
                .displaced
                .push(format!("your change to {}", quoted(new)));
            new.text.into()
        })
    }

    /// Puts each part that only the student has after the one that it follows in their file.
    fn add_own_parts(&mut self) {
        // Nothing may come before the file's own doc comment.
        let mut outside = usize::from(
            self.new
                .first()
                .is_some_and(|it| it.text.starts_with("//!")),
        );
        for (at, part) in self.own.iter().enumerate() {
            let shared = position(self.new, part).filter(|_| !part.is_frame());
            if self.keeps_use(part) {
                append(&mut self.added[outside], part.gap, part.text);
            } else if let Some(shared) = shared {
                outside = self.after_block_of(shared);
            } else if let Shape::Use(imports) = &part.shape {
                let wanted = imports.iter().filter(|it| self.is_wanted(it));
                let mut lines = self.own_comments(part);
                lines.extend(wanted.map(|it| it.line.as_str()));
                append(&mut self.added[outside], "\n", &lines.join("\n"));
            } else if part.block.is_some_and(|block| self.is_own_block(block)) {
                append(&mut self.added[outside], part.gap, part.text);
            } else if part.is_frame() || self.in_base(part).is_some_and(|it| it.text == part.text) {
                // It is merged already, or the course has dropped it.
            } else if let Some(slot) = self.slot(at, outside) {
                append(&mut self.added[slot], part.gap, part.text);
            } else {
                self.result.displaced.push(quoted(part));
            }
        }
    }

    /// Where the student's part number `at` can go, unless the course has dropped it or its block.
    fn slot(&self, at: usize, outside: usize) -> Option<usize> {
        let part = &self.own[at];
        if self.in_base(part).is_some() || meanings(self.new, &part.name) > 0 {
            return None;
        }
        if part.block.is_none() {
            return Some(outside);
        }
        let sibling = |other: &Part| {
            position(self.new, other).filter(|_| other.block == part.block && other.is_named())
        };
        let earlier = self.own[..at].iter().rev().find_map(sibling);
        let opening = || self.new[self.own[at..].iter().find_map(sibling)?].block;
        Some(earlier.or_else(opening)? + 1)
    }

    fn after_block_of(&self, at: usize) -> usize {
        let block = self.new[at].block;
        let inside = |part: &&Part| block.is_some() && part.block == block;
        at + self.new[at..].iter().take_while(inside).count().max(1)
    }

    /// Whether neither course has any member of one of the student's blocks.
    fn is_own_block(&self, block: usize) -> bool {
        let is_given = |part: &Part| find(self.new, part).or(self.in_base(part)).is_some();
        let mut parts = self.own.iter().filter(|part| part.block == Some(block));
        !parts.any(|part| part.is_named() && is_given(part))
    }

    /// Whether `part` is a `use` that the student wrote or changed, and that can stay as it is.
    fn keeps_use(&self, part: &'a Part) -> bool {
        let Shape::Use(all) = &part.shape else {
            return false;
        };
        let base = self.base.unwrap_or_default();
        let is_in_new = |import: &Import| imports(self.new).any(|it| it == import);
        let is_left_alone = |name| imports(base).any(|it| it.name == name && is_in_new(it));
        let is_theirs = match self.base {
            Some(base) => base.iter().all(|it| it.text != part.text),
            // A `use` for tests alone has no imports.
            None => {
                all.is_empty() || !all.iter().all(is_in_new) || !self.own_comments(part).is_empty()
            }
        };
        let fits = |it: &'a Import| is_in_new(it) || self.is_wanted(it) || is_left_alone(&*it.name);
        let is_new = self.new.iter().any(|it| it.text == part.text);
        is_theirs && !is_new && all.iter().all(fits)
    }

    /// One of the new file's `use` lines, less what the student's own bring in.
    fn remaining_imports(&self, new: &Part, all: &[Import]) -> String {
        let kept = self.own.iter().filter(|part| self.keeps_use(part));
        let kept: Vec<&Import> = kept.flat_map(|it| it.imports()).collect();
        let remains = |import: &&Import| match imports(self.own).any(|it| it == *import) {
            true => !kept.contains(import),
            false => kept.iter().all(|it| it.name != import.name),
        };
        let lines: Vec<&str> = all.iter().filter(remains).map(|it| &*it.line).collect();
        if lines.len() == all.len() {
            return new.text.into();
        }
        lines.join("\n")
    }

    /// Whether the new file lacks one of the student's imports, which their code may need.
    fn is_wanted(&self, import: &Import) -> bool {
        let is_theirs = |part: &&Part| {
            let given = self.in_base(part).or(find(self.new, part));
            part.is_named() && given.is_none_or(|given| given.text != part.text)
        };
        // A trait is used without being named.
        let is_added = self.base.map_or(!self.holes.is_empty(), |base| {
            imports(base).all(|given| given != import)
        });
        let mut code = self.own.iter().filter(is_theirs);
        meanings(self.new, &import.name) == 0
            && (is_added || code.any(|part| is_mentioned(&import.name, part.text)))
    }

    /// The plain comments inside `part` that neither course has.
    fn own_comments(&self, part: &'a Part) -> Vec<&'a str> {
        let starts = |word: &str, marks: [&str; 2]| marks.iter().any(|it| word.starts_with(it));
        let given = self.new.iter().chain(self.base.unwrap_or_default());
        let given: Vec<&str> = given.flat_map(|it| words::split(it.text)).collect();
        let mut words = words::split(part.text);
        words.retain(|it| {
            starts(it, ["//", "/*"]) && !starts(it, ["///", "/**"]) && !given.contains(it)
        });
        words
    }
}

fn position(parts: &[Part], like: &Part) -> Option<usize> {
    parts.iter().position(|part| part.key == like.key)
}

fn find<'a>(parts: &'a [Part<'a>], like: &Part) -> Option<&'a Part<'a>> {
    Some(&parts[position(parts, like)?])
}

fn imports<'a>(parts: &'a [Part]) -> impl Iterator<Item = &'a Import> {
    parts.iter().flat_map(Part::imports)
}

/// How many of `parts` give `name` a meaning.
fn meanings(parts: &[Part], name: &str) -> usize {
    let defined = parts.iter().filter(|part| part.name == name);
    defined.count() + imports(parts).filter(|import| import.name == name).count()
}

/// Whether `name` is a word of `code`, outside its line comments.
fn is_mentioned(name: &str, code: &str) -> bool {
    let lines = code.lines().filter_map(|line| line.split("//").next());
    let mut words = lines.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_'));
    words.any(|word| word == name)
}

fn quoted(part: &Part) -> String {
    match part.shape {
        Shape::Comment => "a comment".into(),
        _ => format!("`{}`", part.name),
    }
}

/// Adds a part, on a line of its own if what is before it may end in a comment.
fn append(text: &mut String, gap: &str, part: &str) {
    if part.is_empty() {
        return;
    }
    let may_be_in_comment = text.lines().last().is_none_or(|line| line.contains("//"));
    let needs_break = may_be_in_comment && !gap.contains('\n') && !part.starts_with("//");
    *text += if needs_break { "\n" } else { gap };
    *text += part;
}
