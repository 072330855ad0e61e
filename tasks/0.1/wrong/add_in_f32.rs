//! Mistake: adds in single precision
//! Message: sum of its two

pub fn add(x: f64, y: f64) -> f64 {
    f64::from(x as f32 + y as f32)
}
