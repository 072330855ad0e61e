//! The stages that come with the loader.

mod crop;
mod layout;
mod sources;
mod values;

pub use crop::RandomCrop;
pub use layout::{ChannelsFirst, RandomFlip};
pub(super) use sources::{Decode, Lookup};
pub use values::{Cast, Normalize};
