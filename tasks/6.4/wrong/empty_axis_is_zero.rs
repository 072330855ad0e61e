//! Mistake: gives an empty axis a length of 0
//! Message: never 0

pub fn largest_slab(shape: &[usize], limit: usize) -> Vec<usize> {
    let mut slab = vec![1; shape.len()];
    let mut room = limit;
    for (side, &length) in slab.iter_mut().zip(shape).rev() {
        *side = length.min(room);
        room /= (*side).max(1);
    }
    slab
}
