//! Text as a sequence of characters, for a language model.

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;

use super::DataError;
use super::sentences::read_text;
use crate::tensor::Tensor;

/// Some characters, in order of code point. A character's id is its place among them.
///
/// It prints as those characters, so `Alphabet::of` can make it again from its own text.
///
/// ```
/// # use matchstick::data::Alphabet;
/// let alphabet = Alphabet::of("banana");
/// assert_eq!(alphabet.characters(), ['a', 'b', 'n']);
/// assert_eq!(alphabet.encode("nab"), Ok(vec![2, 0, 1]));
/// assert_eq!(alphabet.encode("nap"), Err('p'));
/// assert_eq!(alphabet.decode([1, 0, 2]), "ban");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Alphabet(Vec<char>);

impl Alphabet {
    /// The characters that `text` holds.
    pub fn of(text: &str) -> Self {
        let mut distinct = BTreeSet::new();
        distinct.extend(text.chars());
        Self(distinct.into_iter().collect())
    }

    /// Each character, at its id.
    pub fn characters(&self) -> &[char] {
        &self.0
    }

    /// The id of each character of `text`.
    ///
    /// # Errors
    ///
    /// The first character that is not in the alphabet.
    pub fn encode(&self, text: &str) -> Result<Vec<i64>, char> {
        let id = |character| self.0.binary_search(&character).or(Err(character));
        text.chars().map(|c| Ok(id(c)? as i64)).collect()
    }

    /// The text that `ids` stand for.
    ///
    /// # Panics
    ///
    /// If an id is not in the alphabet.
    pub fn decode(&self, ids: impl IntoIterator<Item = i64>) -> String {
        ids.into_iter().map(|id| self.0[id as usize]).collect()
    }
}

impl fmt::Display for Alphabet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_iter(&self.0))
    }
}

/// A text as ids, with its last tenth held out.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CharacterData {
    /// The characters of the whole text.
    pub alphabet: Alphabet,
    /// The first nine tenths, rounded down, as i64 `[characters]`.
    pub train: Tensor,
    /// The rest.
    pub validation: Tensor,
}

impl CharacterData {
    /// The characters of `text`, just as they are.
    pub fn new(text: &str) -> Self {
        let alphabet = Alphabet::of(text);
        let ids = alphabet.encode(text).expect("the alphabet is the text's");
        let (count, split) = (ids.len(), ids.len() * 9 / 10);
        let ids = Tensor::from_vec(ids, [count]);
        Self {
            alphabet,
            train: ids.narrow(0, 0, split),
            validation: ids.narrow(0, split, count - split),
        }
    }

    /// The characters of a UTF-8 file, without its byte order mark, and with `\n` ending each line.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, is not UTF-8 text, or is larger than 256 MiB.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, DataError> {
        let path = path.as_ref();
        let text = read_text(path).map_err(|reason| DataError::new(path, reason))?;
        // A zero byte is valid UTF-8, but it is the mark of UTF-16 or of a file that is not text.
        if let Some(line) = text.lines().position(|line| line.contains('\0')) {
            let reason = format!(
                "line {}: it is not UTF-8 text. Save the file as UTF-8",
                line + 1
            );
            return Err(DataError::new(path, reason));
        }
        Ok(Self::new(&text))
    }
}
