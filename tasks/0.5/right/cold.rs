//! Written by a model from the book alone, with no sight of the reference.

impl LinearClassifier {
    fn for_half_plane() -> Self {
        Self::new([24.0, 0.0], -6.0)
    }

    fn for_diagonal() -> Self {
        Self::new([-15.0, -20.0], -5.0)
    }
}
