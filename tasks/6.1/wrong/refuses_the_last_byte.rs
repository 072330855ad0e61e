//! Mistake: refuses a blob that ends where the bytes do
//! Message: may end exactly

impl<'a> Blobs<'a> {
    pub fn get(&self, pointer: u64, size: u64) -> Result<&'a [u8], Cause> {
        if size == 0 {
            return Ok(&[]);
        }
        let find = || {
            let first = pointer.checked_sub(self.start)?;
            let end = first.checked_add(size)? as usize;
            (end < self.bytes.len()).then(|| &self.bytes[first as usize..end])
        };
        find().ok_or_else(|| Cause::Contents(format!("no {size} bytes at {pointer}")))
    }
}
