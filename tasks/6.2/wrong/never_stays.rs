//! Mistake: never lets a sample keep its place
//! Message: itself among them

pub fn shuffled(count: usize, seed: u64, epoch: usize) -> Vec<usize> {
    let mut draws = Draws::new(&[seed, epoch as u64]);
    let mut order: Vec<usize> = (0..count).collect();
    for last in (1..count).rev() {
        order.swap(last, draws.below(last));
    }
    order
}
