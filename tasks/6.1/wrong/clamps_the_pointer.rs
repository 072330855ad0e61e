//! Mistake: moves an early pointer up to the start
//! Message: before `start`

impl<'a> Blobs<'a> {
    pub fn get(&self, pointer: u64, size: u64) -> Result<&'a [u8], Cause> {
        if size == 0 {
            return Ok(&[]);
        }
        let find = || {
            let first = pointer.saturating_sub(self.start);
            self.bytes
                .get(first as usize..first.checked_add(size)? as usize)
        };
        find().ok_or_else(|| Cause::Contents(format!("no {size} bytes at {pointer}")))
    }
}
