//! Mistake: writes the highest byte first
//! Message: lowest byte comes first

impl ImageEntry {
    pub fn to_bytes(self) -> [u8; 13] {
        let parts: [&[u8]; 4] = [
            &[u8::from(!self.is_jpeg)],
            &self.width.to_be_bytes(),
            &self.height.to_be_bytes(),
            &self.pointer.to_be_bytes(),
        ];
        parts.concat().try_into().unwrap()
    }
}
