//! Mistake: uses the operators given on one side only
//! Message: `mul` and `add` given

pub fn distributes(mul: Binary, add: Binary, x: f64, y: f64, z: f64) -> bool {
    is_close(mul(x, add(y, z)), x * y + x * z)
}
