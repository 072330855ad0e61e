//! Text as a sequence of characters, for a language model.

use std::collections::BTreeSet;
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::DataError;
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
    /// The size of the largest file that [`from_file`](Self::from_file) reads: 128 MiB.
    pub const MAX_BYTES: u64 = 1 << 27;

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
    /// If the file cannot be read, is not UTF-8 text, or is larger than [`MAX_BYTES`](Self::MAX_BYTES).
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, DataError> {
        let path = path.as_ref();
        let text = read_text(path).map_err(|reason| DataError::new(path, reason))?;
        let text = text.trim_start_matches('\u{feff}');
        Ok(Self::new(&text.replace("\r\n", "\n").replace('\r', "\n")))
    }
}

fn read_text(path: &Path) -> Result<String, Box<dyn std::error::Error>> {
    let (file, limit) = (File::open(path)?, CharacterData::MAX_BYTES);
    let too_large = || format!("it is larger than the limit of {} MiB", limit >> 20).into();
    if file.metadata()?.len() > limit {
        return Err(too_large());
    }
    // A pipe does not know its length.
    let mut bytes = Vec::new();
    if file.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(too_large());
    }
    // A zero byte is valid UTF-8, but it is the mark of UTF-16 or of a file that is not text.
    let zero = bytes.iter().position(|&byte| byte == 0);
    let invalid = str::from_utf8(&bytes).err().map(|e| e.valid_up_to());
    if let Some(fault) = zero.into_iter().chain(invalid).min() {
        let line = bytes[..fault].split(|&byte| byte == b'\n').count();
        return Err(format!("line {line} is not UTF-8 text: save the file as UTF-8").into());
    }
    Ok(String::from_utf8(bytes)?)
}
