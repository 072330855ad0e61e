//! Mistake: keeps several totals, but never cuts the list
//! Message: runs on for too long

fn pairwise_sum<T: Copy + Zero>(numbers: &[T]) -> T {
    let (rounds, rest) = numbers.as_chunks::<LANES>();
    let mut totals = [T::zero(); LANES];
    for round in rounds {
        for lane in 0..LANES {
            totals[lane] = totals[lane] + round[lane];
        }
    }
    let add = |total: T, &number: &T| total + number;
    totals.iter().fold(rest.iter().fold(T::zero(), add), add)
}
