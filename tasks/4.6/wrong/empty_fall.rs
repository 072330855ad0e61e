//! Mistake: divides by a fall of no steps
//! Message: 0 is divided by 0

pub fn scheduled_rate(step: usize, warmup: usize, end: usize, peak: f64, floor: f64) -> f64 {
    if step < warmup {
        return peak * (step as f64 + 1.0) / warmup as f64;
    }
    if step > end {
        return floor;
    }
    let fraction = (step - warmup) as f64 / (end - warmup) as f64;
    floor + (peak - floor) * 0.5 * (1.0 + (std::f64::consts::PI * fraction).cos())
}
