//! Mistake: pads an entry that is already aligned
//! Message: needs no padding

impl RowLayout {
    pub fn new(slots: &[Slot]) -> Self {
        let (mut offsets, mut end) = (Vec::new(), 0_usize);
        for slot in slots {
            let offset = if end == 0 {
                0
            } else {
                end + slot.alignment - end % slot.alignment
            };
            offsets.push(offset);
            end = offset + slot.size;
        }
        let unit = slots.iter().map(|slot| slot.alignment).max().unwrap_or(1);
        Self {
            offsets,
            size: end.next_multiple_of(unit),
        }
    }
}
