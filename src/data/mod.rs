//! Data sets: points in a plane, images, and sentences; and a [loader] that serves batches.

mod characters;
mod columns;
mod delimited;
mod digits;
mod error;
mod idx;
mod images;
mod labels;
pub mod loader;
mod points;
mod quotes;
mod reviews;
mod sentences;
mod words;

pub use characters::{Alphabet, CharacterData};
pub use error::DataError;
pub use idx::read_idx;
pub use images::{ImageData, ImageSet};
pub use points::{Point, PointSet};
pub use sentences::{Sentence, SentenceData};
pub use words::{WordVocabulary, words};
