//! Mistake: rounds every row to 8 bytes
//! Message: need not be 8

impl RowLayout {
    pub fn new(slots: &[Slot]) -> Self {
        let (mut offsets, mut end) = (Vec::new(), 0_usize);
        for slot in slots {
            let offset = end.next_multiple_of(slot.alignment);
            offsets.push(offset);
            end = offset + slot.size;
        }

        Self {
            offsets,
            size: end.next_multiple_of(8),
        }
    }
}
