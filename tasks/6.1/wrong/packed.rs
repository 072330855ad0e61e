//! Mistake: puts each entry straight after the last
//! Message: a multiple of its alignment

impl RowLayout {
    pub fn new(slots: &[Slot]) -> Self {
        let (mut offsets, mut end) = (Vec::new(), 0_usize);
        for slot in slots {
            let offset = end;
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
