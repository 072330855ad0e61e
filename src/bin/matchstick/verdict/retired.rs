//! What 0.1.0 gave that the course has since moved or dropped.
//!
//! In a workspace that was never updated, such an item looks like the student's own. That does no
//! harm if only a path can lead to it. But a method or an `impl` is taken on suspicion, and would
//! clash with the one that replaced it.

use crate::source::pieces::Piece;
use crate::system::files::{Tree, text};

/// A line for each: today's path of its file, and its [`Piece::identity`].
const RETIRED: &str = include_str!("retired.txt");

/// Whether `files` began as a workspace of 0.1.0, whose library had no `given/`.
pub fn is_first_release(files: &Tree<Vec<u8>>) -> bool {
    let root = files.get("src/lib.rs").and_then(|root| text(root).ok());
    root.is_none_or(|root| !root.contains("../given/"))
}

pub fn contains(file: &str, piece: &Piece) -> bool {
    let wanted = format!("{file} {}", piece.identity());
    RETIRED.lines().any(|line| line == wanted)
}
