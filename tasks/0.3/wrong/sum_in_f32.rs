//! Mistake: keeps the total in an f32
//! Message: digits are lost

pub fn sum(values: &[f64]) -> f64 {
    reduce(values, 0.0, |total, next| {
        f64::from(total as f32 + next as f32)
    })
}
