//! Mistake: follows the cosine past the end
//! Message: would rise again

pub fn scheduled_rate(step: usize, warmup: usize, end: usize, peak: f64, floor: f64) -> f64 {
    if step < warmup {
        return peak * (step as f64 + 1.0) / warmup as f64;
    }
    let fraction = (step - warmup) as f64 / (end - warmup) as f64;
    floor + (peak - floor) * 0.5 * (1.0 + (std::f64::consts::PI * fraction).cos())
}
