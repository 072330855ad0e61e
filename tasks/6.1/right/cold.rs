//! Written by a model from the book alone, with no sight of the reference.

impl RowLayout {
    fn new(slots: &[Slot]) -> Self {
        let mut offsets = Vec::new();
        let mut end: usize = 0;
        for slot in slots {
            let start = end.next_multiple_of(slot.alignment);
            offsets.push(start);
            end = start + slot.size;
        }
        let largest = slots.iter().map(|s| s.alignment).max().unwrap_or(1);
        Self {
            offsets,
            size: end.next_multiple_of(largest),
        }
    }
}

impl ImageEntry {
    fn to_bytes(self) -> [u8; 13] {
        let mut bytes = [0; 13];
        bytes[0] = if self.is_jpeg { 0 } else { 1 };
        bytes[1..3].copy_from_slice(&self.width.to_le_bytes());
        bytes[3..5].copy_from_slice(&self.height.to_le_bytes());
        bytes[5..13].copy_from_slice(&self.pointer.to_le_bytes());
        bytes
    }

    fn from_bytes(bytes: [u8; 13]) -> Option<Self> {
        if bytes[0] > 1 {
            return None;
        }
        Some(Self {
            is_jpeg: bytes[0] == 0,
            width: u16::from_le_bytes(bytes[1..3].try_into().unwrap()),
            height: u16::from_le_bytes(bytes[3..5].try_into().unwrap()),
            pointer: u64::from_le_bytes(bytes[5..13].try_into().unwrap()),
        })
    }
}

impl Blobs {
    fn get(&self, pointer: u64, size: u64) -> Result<&'a [u8], Cause> {
        if size == 0 {
            return Ok(&[]);
        }
        let find = || {
            let from = pointer.checked_sub(self.start)?;
            let to = from.checked_add(size)?;
            self.bytes.get(from as usize..to as usize)
        };
        find().ok_or_else(|| Cause::Contents(format!("no blob of {size} bytes at {pointer}")))
    }
}

impl BytesField {
    fn encode(
        &self,
        value: &Vec<u8>,
        entry: &mut [u8],
        allocator: &mut Allocator,
    ) -> Result<(), Cause> {
        let pointer = allocator.store(value);
        entry[0..8].copy_from_slice(&pointer.to_le_bytes());
        entry[8..16].copy_from_slice(&(value.len() as u64).to_le_bytes());
        Ok(())
    }

    fn decode(&self, entry: &[u8], blobs: &Blobs) -> Result<Vec<u8>, Cause> {
        let pointer = u64::from_le_bytes(entry[0..8].try_into().unwrap());
        let size = u64::from_le_bytes(entry[8..16].try_into().unwrap());
        Ok(blobs.get(pointer, size)?.to_vec())
    }
}
