//! Mistake: tests the built-in operators, not those given
//! Message: `mul` and `add` given

pub fn distributes(mul: Binary, add: Binary, x: f64, y: f64, z: f64) -> bool {
    is_close(x * (y + z), x * y + x * z)
}
