//! Mistake: adds the epoch to the seed
//! Message: as separate keys

pub fn shuffled(count: usize, seed: u64, epoch: usize) -> Vec<usize> {
    let mut draws = Draws::new(&[seed.wrapping_add(epoch as u64)]);
    let mut order: Vec<usize> = (0..count).collect();
    for last in (1..count).rev() {
        order.swap(last, draws.below(last + 1));
    }
    order
}
