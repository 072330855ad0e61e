//! Mistake: writes the size before the pointer
//! Message: the pointer comes first

impl Field for BytesField {
    fn encode(
        &self,
        value: &Vec<u8>,
        entry: &mut [u8],
        allocator: &mut Allocator,
    ) -> Result<(), Cause> {
        entry[..8].copy_from_slice(&(value.len() as u64).to_le_bytes());
        entry[8..].copy_from_slice(&allocator.store(value).to_le_bytes());
        Ok(())
    }
}
