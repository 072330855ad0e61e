//! Mistake: writes the height before the width
//! Message: width comes before

impl ImageEntry {
    pub fn to_bytes(self) -> [u8; 13] {
        let parts: [&[u8]; 4] = [
            &[u8::from(!self.is_jpeg)],
            &self.height.to_le_bytes(),
            &self.width.to_le_bytes(),
            &self.pointer.to_le_bytes(),
        ];
        parts.concat().try_into().unwrap()
    }
}
