//! Mistake: takes an odd exponent for twice its half
//! Message: must add up to n

fn exp(x: f32) -> f32 {
    let (n, r) = split(x.clamp(-104.0, 89.0));
    let mut series = 1.0 / 5040.0;
    for factorial in [720.0, 120.0, 24.0, 6.0, 2.0, 1.0, 1.0] {
        series = series * r + 1.0 / factorial;
    }
    let half = n >> 1;
    series * power_of_two(half) * power_of_two(half)
}
