//! Named steps, early returns, and a tolerance of its own.

pub fn commutes(op: Binary, x: f64, y: f64) -> bool {
    let difference = op(x, y) - op(y, x);
    difference.abs() < 1e-4
}

pub fn distributes(mul: Binary, add: Binary, x: f64, y: f64, z: f64) -> bool {
    let together = mul(x, add(y, z));
    let first = mul(x, y);
    let second = mul(x, z);
    is_close(add(second, first), together)
}

pub fn undoes(undo: Unary, f: Unary, x: f64) -> bool {
    let there = f(x);
    let back = undo(there);
    is_close(x - back, 0.0)
}

pub fn is_maximum(max: Binary, x: f64, y: f64) -> bool {
    if x > y {
        is_close(max(x, y), x)
    } else {
        is_close(max(x, y), y)
    }
}

pub fn is_sigmoid_shaped(f: Unary, x: f64) -> bool {
    if f(x) < 0.0 || f(x) > 1.0 {
        return false;
    }
    if !is_close(1.0 - f(x), f(-x)) {
        return false;
    }
    f(x + 1.0) - f(x) > 0.0
}

pub fn scales_with_d_out(back: Binary, x: f64, d_out: f64) -> bool {
    let slope = back(x, 1.0);
    is_close(slope * d_out, back(x, d_out))
}
