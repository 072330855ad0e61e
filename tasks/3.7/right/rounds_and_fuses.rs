//! Rounds with a method, fuses each multiplication with its addition, and cuts at the very middle.

fn power_of_two(n: i32) -> f32 {
    f32::from_bits((n as u32).wrapping_add(127).wrapping_mul(1 << 23))
}

fn split(x: f32) -> (i32, f32) {
    let n = (x / std::f32::consts::LN_2).round();
    (n as i32, n.mul_add(-LN_2_LOW, n.mul_add(-LN_2_HIGH, x)))
}

fn exp(x: f32) -> f32 {
    let x = if x > 100.0 { 100.0 } else { x };
    let (n, r) = split(if x < -104.0 { -104.0 } else { x });
    let series = (1..=7)
        .rev()
        .fold(1.0_f32, |inner, k| inner.mul_add(r / k as f32, 1.0));
    power_of_two(n / 2) * series * power_of_two(n - n / 2)
}

fn pairwise_sum<T: Copy + Zero>(numbers: &[T]) -> T {
    if numbers.len() <= SHORT {
        let mut totals = [T::zero(); LANES];
        for (at, &number) in numbers.iter().enumerate() {
            totals[at % LANES] = number + totals[at % LANES];
        }
        totals.into_iter().fold(T::zero(), |a, b| a + b)
    } else {
        let middle = numbers.len() / 2;
        pairwise_sum(&numbers[..middle]) + pairwise_sum(&numbers[middle..])
    }
}
