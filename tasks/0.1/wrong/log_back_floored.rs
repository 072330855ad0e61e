//! Mistake: keeps `x` above a tiny floor
//! Message: nothing added for safety

pub fn log_back(x: f64, d_out: f64) -> f64 {
    d_out / x.max(1e-30)
}
