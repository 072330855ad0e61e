//! Mistake: adds the sums of short pieces to a running total
//! Message: runs on for too long

fn pairwise_sum<T: Copy + Zero>(numbers: &[T]) -> T {
    if numbers.len() > SHORT {
        return numbers
            .chunks(SHORT)
            .fold(T::zero(), |total, piece| total + pairwise_sum(piece));
    }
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
