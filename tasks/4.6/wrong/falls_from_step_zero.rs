//! Mistake: starts the cosine during the warm-up
//! Message: the fall runs from `warmup`

pub fn scheduled_rate(step: usize, warmup: usize, end: usize, peak: f64, floor: f64) -> f64 {
    if step < warmup {
        return peak * (step as f64 + 1.0) / warmup as f64;
    }
    if step >= end {
        return floor;
    }
    let fraction = step as f64 / end as f64;
    floor + (peak - floor) * 0.5 * (1.0 + (std::f64::consts::PI * fraction).cos())
}
