//! Mistake: passes the number through an f32
//! Message: as it is

pub fn relu(x: f64) -> f64 {
    f64::from((x as f32).max(0.0))
}
