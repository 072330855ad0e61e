//! Mistake: finishes each total before it begins the next
//! Message: LANES different totals

fn pairwise_sum<T: Copy + Zero>(numbers: &[T]) -> T {
    if numbers.len() > SHORT {
        let (first, second) = numbers.split_at((numbers.len() / 2).next_multiple_of(LANES));
        return pairwise_sum(first) + pairwise_sum(second);
    }
    let (rounds, rest) = numbers.as_chunks::<LANES>();
    let mut totals = [T::zero(); LANES];
    for lane in 0..LANES {
        for round in rounds {
            totals[lane] = totals[lane] + round[lane];
        }
    }
    let add = |total: T, &number: &T| total + number;
    totals.iter().fold(rest.iter().fold(T::zero(), add), add)
}
