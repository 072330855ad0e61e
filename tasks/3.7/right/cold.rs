//! Written by a model from the book alone, with no sight of the reference.

fn power_of_two(n: i32) -> f32 {
    f32::from_bits((n.wrapping_add(127) as u32) << 23)
}

fn split(x: f32) -> (i32, f32) {
    let sum = x * LOG2_E + ROUNDER;
    let whole = sum - ROUNDER;
    let n = sum.to_bits().wrapping_sub(ROUNDER.to_bits()) as i32;
    (n, x - whole * LN_2_HIGH - whole * LN_2_LOW)
}

fn exp(x: f32) -> f32 {
    let (n, r) = split(x.clamp(-104.0, 89.0));
    let mut series = 1.0 / 5040.0;
    for c in [
        1.0 / 720.0,
        1.0 / 120.0,
        1.0 / 24.0,
        1.0 / 6.0,
        0.5,
        1.0,
        1.0,
    ] {
        series = series * r + c;
    }
    let half = n / 2;
    series * power_of_two(half) * power_of_two(n.wrapping_sub(half))
}

fn pairwise_sum<T: Copy + Zero>(numbers: &[T]) -> T {
    if numbers.len() > SHORT {
        let (a, b) = numbers.split_at(numbers.len() / 2);
        return pairwise_sum(a) + pairwise_sum(b);
    }
    let (rounds, rest) = numbers.as_chunks::<LANES>();
    let mut totals = [T::zero(); LANES];
    for round in rounds {
        for i in 0..LANES {
            totals[i] = totals[i] + round[i];
        }
    }
    let mut total = T::zero();
    for &x in totals.iter().chain(rest) {
        total = total + x;
    }
    total
}
