//! Mistake: passes `x` second
//! Message: `x` first

pub fn distributes(mul: Binary, add: Binary, x: f64, y: f64, z: f64) -> bool {
    is_close(mul(add(y, z), x), add(mul(y, x), mul(z, x)))
}
