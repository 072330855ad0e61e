//! Mistake: asks for the round trip in both directions
//! Message: only that way round

pub fn undoes(undo: Unary, f: Unary, x: f64) -> bool {
    is_close(undo(f(x)), x) && is_close(f(undo(x)), x)
}
