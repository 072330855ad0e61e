//! Turning text into the ids of its words.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::tensor::Tensor;

/// The words of `text`, in lower case: its runs of letters and digits, and the apostrophes inside them.
///
/// A word is the same however Unicode spells it, as with one character for `é` or two.
///
/// ```
/// assert_eq!(matchstick::data::words("It isn’t 'GOOD'...at all"), ["it", "isn't", "good", "at", "all"]);
/// ```
pub fn words(text: &str) -> Vec<String> {
    let text = text
        .nfkc()
        .collect::<String>()
        .to_lowercase()
        .replace('’', "'");
    let pieces = text.split(|c: char| !(c.is_alphanumeric() || is_combining_mark(c) || c == '\''));
    let words = pieces
        .map(|piece| piece.trim_matches('\''))
        .filter(|word| !word.is_empty());
    words.map(String::from).collect()
}

/// An id for each known word, from 1. The id 0 is for padding, and for any word that is not known.
///
/// ```
/// # use matchstick::data::WordVocabulary;
/// let vocabulary = WordVocabulary::learn(["Good food.", "Bad food!"], 100);
/// assert_eq!(vocabulary.words(), ["food", "bad", "good"]);
/// assert_eq!(vocabulary.encode(&["good soup", "food"]).to_vec::<i64>(), [3, 0, 1, 0]);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WordVocabulary {
    words: Vec<String>,
    ids: HashMap<String, i64>,
}

impl WordVocabulary {
    /// Numbers `words` in the order given.
    pub fn new(words: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let words: Vec<String> = words.into_iter().map(Into::into).collect();
        let ids = words.iter().cloned().zip(1..).collect();
        Self { words, ids }
    }

    /// The commonest [`words`] of `texts`, up to `most` of them. Those that tie go in alphabetical order.
    pub fn learn(texts: impl IntoIterator<Item = impl AsRef<str>>, most: usize) -> Self {
        let mut counts = BTreeMap::<String, usize>::new();
        for word in texts.into_iter().flat_map(|text| words(text.as_ref())) {
            *counts.entry(word).or_default() += 1;
        }
        let mut counts = Vec::from_iter(counts);
        counts.sort_by_key(|&(_, count)| Reverse(count));
        Self::new(counts.into_iter().take(most).map(|(word, _)| word))
    }

    /// The known words, in the order of their ids.
    pub fn words(&self) -> &[String] {
        &self.words
    }

    /// How many ids there are, with 0 among them.
    pub fn size(&self) -> usize {
        self.words.len() + 1
    }

    /// The id of `word`, if it is known.
    pub fn id(&self, word: &str) -> Option<i64> {
        self.ids.get(word).copied()
    }

    /// `[texts, words]` of i64 ids. Each row is padded to the length of the longest, which is 1 or more.
    pub fn encode(&self, texts: &[impl AsRef<str>]) -> Tensor {
        let rows: Vec<_> = texts.iter().map(|text| words(text.as_ref())).collect();
        let length = rows.iter().map(Vec::len).fold(1, usize::max);
        let mut ids = vec![0; rows.len() * length];
        for (ids, row) in ids.chunks_mut(length).zip(&rows) {
            for (id, word) in ids.iter_mut().zip(row) {
                *id = self.id(word).unwrap_or(0);
            }
        }
        Tensor::from_vec(ids, [rows.len(), length])
    }
}
