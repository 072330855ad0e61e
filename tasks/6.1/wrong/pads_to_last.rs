//! Mistake: rounds the row to the last slot's alignment
//! Message: the largest alignment

impl RowLayout {
    pub fn new(slots: &[Slot]) -> Self {
        let (mut offsets, mut end) = (Vec::new(), 0_usize);
        for slot in slots {
            let offset = end.next_multiple_of(slot.alignment);
            offsets.push(offset);
            end = offset + slot.size;
        }
        let unit = slots.last().map_or(1, |slot| slot.alignment);
        Self {
            offsets,
            size: end.next_multiple_of(unit),
        }
    }
}
