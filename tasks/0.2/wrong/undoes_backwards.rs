//! Mistake: applies `undo` first
//! Message: `f` is applied first

pub fn undoes(undo: Unary, f: Unary, x: f64) -> bool {
    is_close(f(undo(x)), x)
}
