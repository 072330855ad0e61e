//! Mistake: types e to five decimal places
//! Message: full precision

pub fn exp(x: f64) -> f64 {
    2.71828_f64.powf(x)
}
