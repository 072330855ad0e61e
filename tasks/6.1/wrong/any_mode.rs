//! Mistake: takes any mode but 0 for raw
//! Message: neither 0 nor 1

impl ImageEntry {
    pub fn from_bytes(bytes: [u8; 13]) -> Option<Self> {
        Some(Self {
            is_jpeg: bytes[0] == 0,
            width: u16::from_le_bytes([bytes[1], bytes[2]]),
            height: u16::from_le_bytes([bytes[3], bytes[4]]),
            pointer: u64::from_le_bytes(bytes[5..].try_into().unwrap()),
        })
    }
}
