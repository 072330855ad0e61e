//! Mistake: rounds the remaining room up
//! Message: over the limit

pub fn largest_slab(shape: &[usize], limit: usize) -> Vec<usize> {
    let mut slab = vec![1; shape.len()];
    let mut room = limit;
    for (side, &length) in slab.iter_mut().zip(shape).rev() {
        *side = length.clamp(1, room);
        room = room.div_ceil(*side);
    }
    slab
}
