//! Data sets: points in a plane, images, and sentences; and a [loader] that serves batches.

#[cfg(feature = "files")]
mod characters;
#[cfg(feature = "files")]
mod columns;
#[cfg(feature = "files")]
mod delimited;
#[cfg(feature = "tensors")]
mod digits;
#[cfg(feature = "tensors")]
mod error;
#[cfg(feature = "tensors")]
mod idx;
#[cfg(feature = "tensors")]
mod images;
#[cfg(feature = "tensors")]
mod labels;
#[cfg(feature = "files")]
pub mod loader;
mod points;
#[cfg(feature = "files")]
mod quotes;
#[cfg(feature = "files")]
mod reviews;
#[cfg(feature = "files")]
mod sentences;
#[cfg(feature = "files")]
mod words;

#[cfg(feature = "files")]
pub use characters::{Alphabet, CharacterData};
#[cfg(feature = "tensors")]
pub use error::DataError;
#[cfg(feature = "tensors")]
pub use idx::read_idx;
#[cfg(feature = "tensors")]
pub use images::{ImageData, ImageSet};
pub use points::{Point, PointSet};
#[cfg(feature = "files")]
pub use sentences::{Sentence, SentenceData};
#[cfg(feature = "files")]
pub use words::{WordVocabulary, words};
