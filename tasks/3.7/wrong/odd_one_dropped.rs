//! Mistake: loses the last number of a list of odd length
//! Message: must cover the list

fn pairwise_sum<T: Copy + Zero>(numbers: &[T]) -> T {
    if numbers.len() > SHORT {
        let (first, second) = numbers[..numbers.len() / 2 * 2].split_at(numbers.len() / 2);
        return pairwise_sum(first) + pairwise_sum(second);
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
