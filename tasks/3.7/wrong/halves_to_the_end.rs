//! Mistake: cuts the list down to single numbers
//! Message: stop cutting at SHORT

fn pairwise_sum<T: Copy + Zero>(numbers: &[T]) -> T {
    match numbers {
        [] => T::zero(),
        [only] => *only,
        _ => {
            let (first, second) = numbers.split_at(numbers.len() / 2);
            pairwise_sum(first) + pairwise_sum(second)
        }
    }
}
