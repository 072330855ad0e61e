//! Written by a model from the book alone, with no sight of the reference.

fn is_sigmoid_shaped(f: Unary, x: f64) -> bool {
    let y = f(x);
    y >= 0.0 && y <= 1.0 && is_close(y + f(-x), 1.0) && f(x + 1.0) > y
}
