//! Mistake: fills the axes from the first
//! Message: from the last axis to the first

pub fn largest_slab(shape: &[usize], limit: usize) -> Vec<usize> {
    let mut slab = vec![1; shape.len()];
    let mut room = limit;
    for (side, &length) in slab.iter_mut().zip(shape) {
        *side = length.clamp(1, room);
        room /= *side;
    }
    slab
}
