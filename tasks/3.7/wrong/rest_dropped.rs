//! Mistake: leaves out what follows the last whole round
//! Message: what is left after them

fn pairwise_sum<T: Copy + Zero>(numbers: &[T]) -> T {
    if numbers.len() > SHORT {
        let (first, second) = numbers.split_at((numbers.len() / 2).next_multiple_of(LANES));
        return pairwise_sum(first) + pairwise_sum(second);
    }
    let (rounds, _) = numbers.as_chunks::<LANES>();
    let mut totals = [T::zero(); LANES];
    for round in rounds {
        for lane in 0..LANES {
            totals[lane] = totals[lane] + round[lane];
        }
    }
    let add = |total: T, &number: &T| total + number;
    totals.iter().fold(T::zero(), add)
}
