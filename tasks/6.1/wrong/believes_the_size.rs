//! Mistake: makes room before it has found the blob
//! Message: before you set memory aside

impl Field for BytesField {
    fn decode(&self, entry: &[u8], blobs: &Blobs) -> Result<Vec<u8>, Cause> {
        let pointer = u64::from_le_bytes(entry[..8].try_into().unwrap());
        let size = u64::from_le_bytes(entry[8..].try_into().unwrap());
        let mut value = vec![0; size as usize];
        value.copy_from_slice(blobs.get(pointer, size)?);
        Ok(value)
    }
}
