//! A field of JSON values.

use super::{Allocator, Blobs, BytesField, Field, Slot};
use crate::store::Cause;

/// A JSON value, kept as bytes of text that end in a NUL.
#[derive(Clone, Copy, Debug)]
pub struct JsonField;

impl Field for JsonField {
    type Value = serde_json::Value;
    const SLOT: Slot = BytesField::SLOT;
    const TYPE_ID: u8 = 5;

    fn from_arguments(_: &[u8]) -> Result<Self, Cause> {
        Ok(Self)
    }

    fn encode(
        &self,
        value: &Self::Value,
        entry: &mut [u8],
        allocator: &mut Allocator,
    ) -> Result<(), Cause> {
        BytesField.encode(&format!("{value}\0").into_bytes(), entry, allocator)
    }

    fn decode(&self, entry: &[u8], blobs: &Blobs) -> Result<Self::Value, Cause> {
        let text = BytesField.decode(entry, blobs)?;
        serde_json::from_slice(text.strip_suffix(b"\0").unwrap_or(&text))
            .map_err(|error| Cause::Contents(format!("it is not valid JSON: {error}")))
    }
}
