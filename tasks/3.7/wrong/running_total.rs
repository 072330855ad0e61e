//! Mistake: keeps one running total
//! Message: stops at 2²⁴

fn pairwise_sum<T: Copy + Zero>(numbers: &[T]) -> T {
    numbers
        .iter()
        .fold(T::zero(), |total, &number| total + number)
}
