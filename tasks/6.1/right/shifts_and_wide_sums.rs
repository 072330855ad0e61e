//! Moves bytes by shifting, and avoids overflow by adding in 128 bits.

impl RowLayout {
    pub fn new(slots: &[Slot]) -> Self {
        let mut layout = Self {
            offsets: vec![],
            size: 0,
        };
        for slot in slots {
            while layout.size % slot.alignment != 0 {
                layout.size += 1;
            }
            layout.offsets.push(layout.size);
            layout.size += slot.size;
        }
        while slots.iter().any(|slot| layout.size % slot.alignment != 0) {
            layout.size += 1;
        }
        layout
    }
}

impl ImageEntry {
    pub fn to_bytes(self) -> [u8; 13] {
        let all = u128::from(!self.is_jpeg)
            | u128::from(self.width) << 8
            | u128::from(self.height) << 24
            | u128::from(self.pointer) << 40;
        std::array::from_fn(|place| (all >> (8 * place)) as u8)
    }

    pub fn from_bytes(bytes: [u8; 13]) -> Option<Self> {
        let all = (bytes.iter().rev()).fold(0, |all, &byte| all << 8 | u128::from(byte));
        let is_jpeg = match bytes[0] {
            0 => true,
            1 => false,
            _ => return None,
        };
        Some(Self {
            is_jpeg,
            width: (all >> 8) as u16,
            height: (all >> 24) as u16,
            pointer: (all >> 40) as u64,
        })
    }
}

impl<'a> Blobs<'a> {
    pub fn get(&self, pointer: u64, size: u64) -> Result<&'a [u8], Cause> {
        let first = i128::from(pointer) - i128::from(self.start);
        let end = first + i128::from(size);
        if size == 0 {
            Ok(&self.bytes[..0])
        } else if first < 0 || end > self.bytes.len() as i128 {
            Err(Cause::Contents(format!("pointer={pointer}, size={size}")))
        } else {
            Ok(&self.bytes[first as usize..end as usize])
        }
    }
}

impl Field for BytesField {
    fn encode(
        &self,
        value: &Vec<u8>,
        entry: &mut [u8],
        allocator: &mut Allocator,
    ) -> Result<(), Cause> {
        let both = u128::from(allocator.store(value)) | (value.len() as u128) << 64;
        entry.copy_from_slice(&both.to_le_bytes());
        Ok(())
    }

    fn decode(&self, entry: &[u8], blobs: &Blobs) -> Result<Vec<u8>, Cause> {
        let both = u128::from_le_bytes(entry.try_into().unwrap());
        blobs.get(both as u64, (both >> 64) as u64).map(Vec::from)
    }
}
