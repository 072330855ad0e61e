//! Mistake: leaves the epoch out of the keys
//! Message: the same each epoch

pub fn shuffled(count: usize, seed: u64, epoch: usize) -> Vec<usize> {
    let mut draws = Draws::new(&[seed]);
    let mut order: Vec<usize> = (0..count).collect();
    for last in (1..count).rev() {
        order.swap(last, draws.below(last + 1));
    }
    order
}
