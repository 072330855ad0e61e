//! Text to token ids and back, by byte-level byte-pair encoding (BPE), as GPT-2 and SmolLM2 do it.
//!
//! ```
//! use matchstick::tokenizer::Tokenizer;
//!
//! let tokenizer = Tokenizer::train("the cat and the hat", 260);
//! let ids = tokenizer.encode("that café");
//! assert_eq!(tokenizer.decode(&ids), "that café");
//! ```

mod alphabet;
pub mod bpe;
mod json;
mod pre_tokenizer;
mod special;

use std::collections::{BTreeMap, HashMap};

use bpe::{Pair, apply_merges, learn_merges, take_text};
use special::Special;

pub use json::TokenizerError;
#[doc(hidden)]
pub use pre_tokenizer::pre_tokens;
pub use special::Piece;

/// A vocabulary, and the merges that spell a text in it.
#[derive(Clone, Debug, PartialEq)]
pub struct Tokenizer {
    /// Each id's token, as a tokenizer.json spells it.
    tokens: Vec<String>,
    byte_ids: [Option<i64>; 256],
    /// The rank of each merge, and the token that it makes.
    merges: HashMap<Pair, (usize, i64)>,
    /// Longest first.
    special: Vec<Special>,
    /// Whether each digit is a pre-token of its own.
    splits_digits: bool,
}

impl Tokenizer {
    /// Learns a tokenizer from `text`. It has the 256 bytes, no special tokens, and as many merges
    /// as bring it to `vocabulary` tokens, or fewer if the text runs out of pairs.
    ///
    /// # Panics
    /// If `vocabulary` is less than 256.
    #[track_caller]
    pub fn train(text: &str, vocabulary: usize) -> Tokenizer {
        assert!(
            vocabulary >= 256,
            "train: a vocabulary of {vocabulary} cannot hold the 256 bytes"
        );
        let mut counts = BTreeMap::new();
        for word in pre_tokens(text, false) {
            *counts.entry(word).or_default() += 1;
        }
        let learned = learn_merges(&Vec::from_iter(counts), vocabulary - 256);
        let mut tokens = Vec::from_iter((0..=255).map(alphabet::spell));
        let mut merges = HashMap::new();
        for (rank, (left, right)) in learned.into_iter().enumerate() {
            merges.insert((left, right), (rank, tokens.len() as i64));
            tokens.push(tokens[left as usize].clone() + &tokens[right as usize]);
        }
        Tokenizer {
            tokens,
            byte_ids: std::array::from_fn(|byte| Some(byte as i64)),
            merges,
            special: Vec::new(),
            splits_digits: false,
        }
    }

    /// The ids of `text`, none of which is a special token, whatever the text says.
    ///
    /// A byte that has no token is left out, as in Hugging Face's tokenizers.
    pub fn encode(&self, text: &str) -> Vec<i64> {
        let encode_word = |word: &str| {
            let bytes = word.bytes().filter_map(|byte| self.byte_ids[byte as usize]);
            let merge_of = |pair| self.merges.get(&pair).copied();
            apply_merges(&Vec::from_iter(bytes), merge_of)
        };
        let words = pre_tokens(text, self.splits_digits);
        words.flat_map(encode_word).collect()
    }

    /// The text of `ids`, special tokens included. Bytes that are not UTF-8 become U+FFFD, and an
    /// id that has no token gives nothing.
    pub fn decode(&self, ids: &[i64]) -> String {
        let mut decoder = self.decoder();
        let text: String = ids.iter().map(|&id| decoder.step(id)).collect();
        text + &decoder.finish()
    }

    /// Decodes ids one at a time, as a model writes them.
    pub fn decoder(&self) -> Decoder<'_> {
        Decoder {
            tokens: &self.tokens,
            pending: Vec::new(),
        }
    }

    /// The id of a token as a tokenizer.json spells it, such as `<|im_end|>`, or `Ġthe` for " the".
    /// It searches the whole vocabulary.
    pub fn id_of(&self, token: &str) -> Option<i64> {
        let id = self.tokens.iter().position(|own| own == token)?;
        Some(id as i64)
    }

    /// How many tokens there are, special ones included. Their ids count from 0.
    pub fn vocabulary(&self) -> usize {
        self.tokens.len()
    }
}

/// A decoding in progress, from [`Tokenizer::decoder`]. A token may end inside a character.
#[derive(Clone, Debug)]
pub struct Decoder<'a> {
    tokens: &'a [String],
    pending: Vec<u8>,
}

impl Decoder<'_> {
    /// The characters that `id` completes, which may be none. An id with no token gives nothing.
    pub fn step(&mut self, id: i64) -> String {
        if let Some(token) = usize::try_from(id).ok().and_then(|id| self.tokens.get(id)) {
            self.pending.extend(alphabet::bytes_of(token));
        }
        take_text(&mut self.pending)
    }

    /// U+FFFD if the last character was left unfinished, and otherwise nothing.
    pub fn finish(self) -> String {
        String::from_utf8_lossy(&self.pending).into_owned()
    }
}
