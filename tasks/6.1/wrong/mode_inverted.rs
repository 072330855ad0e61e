//! Mistake: writes 1 for a JPEG
//! Message: 0 for JPEG

impl ImageEntry {
    pub fn to_bytes(self) -> [u8; 13] {
        let parts: [&[u8]; 4] = [
            &[u8::from(self.is_jpeg)],
            &self.width.to_le_bytes(),
            &self.height.to_le_bytes(),
            &self.pointer.to_le_bytes(),
        ];
        parts.concat().try_into().unwrap()
    }
}
