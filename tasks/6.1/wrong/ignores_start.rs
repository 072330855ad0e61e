//! Mistake: counts a pointer from the first blob
//! Message: from the start of the file

impl<'a> Blobs<'a> {
    pub fn get(&self, pointer: u64, size: u64) -> Result<&'a [u8], Cause> {
        if size == 0 {
            return Ok(&[]);
        }
        let find = || {
            self.bytes
                .get(pointer as usize..pointer.checked_add(size)? as usize)
        };
        find().ok_or_else(|| Cause::Contents(format!("no {size} bytes at {pointer}")))
    }
}
