//! Mistake: leaves no room for rounding
//! Message: not with `==`

pub fn distributes(mul: Binary, add: Binary, x: f64, y: f64, z: f64) -> bool {
    mul(x, add(y, z)) == add(mul(x, y), mul(x, z))
}
