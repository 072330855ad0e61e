//! Finding words in the book.

use std::cmp::Reverse;

use serde_json::{Value, json};

const MOST_RESULTS: usize = 12;
/// How many words an excerpt has before the first that matches, and how many in all.
const EXCERPT: [usize; 2] = [6, 22];

/// The plain text under one heading.
pub struct Section {
    pub address: String,
    /// The title of its chapter.
    pub chapter: String,
    pub heading: String,
    pub text: String,
}

/// The sections that hold every word of `query`, the best first, and of equals the earliest.
pub fn search(sections: &[Section], query: &str) -> Value {
    let query = query.to_lowercase();
    let words = Vec::from_iter(query.split_whitespace());
    let phrase = words.join(" ");
    let score = |section: &Section| {
        let [heading, text] = [&section.heading, &section.text].map(|it| it.to_lowercase());
        let weight = |part: &str| {
            10 * usize::from(heading.contains(part)) + text.matches(part).take(5).count()
        };
        let weights = words.iter().map(|word| weight(word));
        let is_match = weights.clone().min()? > 0;
        is_match.then(|| weights.sum::<usize>() + 3 * weight(&phrase))
    };
    let mut found = Vec::from_iter(sections.iter().filter_map(|it| Some((score(it)?, it))));
    found.sort_by_key(|&(score, _)| Reverse(score));
    let result = |&(_, section): &(usize, &Section)| {
        let Section {
            address,
            chapter,
            heading,
            text,
        } = section;
        let excerpt = excerpt(text, words[0]);
        json!({ "address": address, "chapter": chapter, "heading": heading, "excerpt": excerpt })
    };
    let results = Vec::from_iter(found.iter().take(MOST_RESULTS).map(result));
    json!({ "count": found.len(), "results": results })
}

fn excerpt(text: &str, wanted: &str) -> String {
    let words = Vec::from_iter(text.split_whitespace());
    let at = (words.iter()).position(|word| word.to_lowercase().contains(wanted));
    let start = at.unwrap_or(0).saturating_sub(EXCERPT[0]);
    let end = words.len().min(start + EXCERPT[1]);
    let dots = |is_cut| if is_cut { "…" } else { "" };
    let shown = words[start..end].join(" ");
    format!("{}{shown}{}", dots(start > 0), dots(end < words.len()))
}
