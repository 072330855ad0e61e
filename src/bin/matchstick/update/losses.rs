//! Finding what a merge left out. It sees only the texts, so it does not rely on how they were merged.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::{ThreeWay, words};

/// The lines of the student's file, counted from 0, on which they wrote something that `merged` lacks.
pub fn lost_lines(texts: ThreeWay<&str>, merged: &str) -> BTreeSet<usize> {
    let (places, own): (Vec<usize>, Vec<&str>) = numbered_words(texts.own).unzip();
    let lines = trimmed_lines(texts.own);

    // To a diff, what only moved looks lost. Counting tells the two apart.
    let short_lines = shortfall(texts, merged, trimmed_lines);
    let short_words = shortfall(texts, merged, plain_words);
    let is_short = |&at: &usize| {
        short_lines.contains(lines[places[at]])
            && (texts.base.is_none() || short_words.contains(own[at]))
    };
    if !(0..own.len()).any(|at| is_short(&at)) {
        return BTreeSet::new();
    }
    let written = words::only_in(&own, &plain_words(texts.base.unwrap_or(texts.new)));
    let mut lost = words::only_in(&own, &plain_words(merged));
    lost.retain(|at| written.binary_search(at).is_ok() && is_short(at));
    lost.into_iter().map(|at| places[at]).collect()
}

/// The pieces of which `merged` has fewer than it would with all of both sides' changes.
fn shortfall<'a>(
    texts: ThreeWay<&'a str>,
    merged: &'a str,
    cut: fn(&str) -> Vec<&str>,
) -> HashSet<&'a str> {
    let base = texts.base.unwrap_or(texts.new);
    let mut due = HashMap::new();
    for (text, sign) in [(texts.own, 1), (texts.new, 1), (base, -1), (merged, -1)] {
        for piece in cut(text) {
            *due.entry(piece).or_insert(0) += sign;
        }
    }
    due.retain(|_, count| *count > 0);
    due.into_keys().collect()
}

fn trimmed_lines(text: &str) -> Vec<&str> {
    text.lines().map(str::trim).collect()
}

fn plain_words(text: &str) -> Vec<&str> {
    numbered_words(text).map(|(_, word)| word).collect()
}

/// Each word with its line, but for the spaces and commas that rustfmt may add.
fn numbered_words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut next = 0;
    words::split(text).into_iter().filter_map(move |word| {
        let line = next;
        next += word.matches('\n').count();
        (!["", ","].contains(&word.trim())).then_some((line, word.trim()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whichever_line_of_theirs_a_merge_drops_is_found() {
        let (base, new) = ("fn a() {\n}\nfn b() {\n}\n", "fn a() {\n}\nfn c() {\n}\n");
        let own = "#[inline]\nfn a() {\n    a();\n    // b\n    a();\n}\nfn b() {\n}\n";
        let whole = own.replace("fn b", "fn c");
        for base in [Some(base), None] {
            for dropped in [0, 2, 3, 4] {
                let mut merged: Vec<&str> = whole.lines().collect();
                merged.remove(dropped);
                let mut wanted = BTreeSet::from([dropped]);
                // With no base, the name `b` may be theirs too.
                wanted.extend(base.is_none().then_some(6));
                let lost = lost_lines(ThreeWay { base, own, new }, &merged.join("\n"));
                assert_eq!(lost, wanted);
            }
        }
    }

    #[test]
    fn what_moved_or_shares_a_line_with_the_courses_change_is_not_lost() {
        let texts = ThreeWay {
            base: Some("fn a(x: u8) {}\nfn b() {}\nfn c() {}\n"),
            own: "fn a(mut x: u8) { x += 1 }\nfn b() {}\nfn c() {}\n",
            new: "fn b() {}\nfn c() {}\nfn a(x: u16) {}\n",
        };
        let merged = "fn b() {}\nfn c() {}\nfn a(mut x: u16) { x += 1 }\n";
        assert!(lost_lines(texts, merged).is_empty());
        assert_eq!(lost_lines(texts, &merged.replace("mut ", "")), [0].into());
    }
}
