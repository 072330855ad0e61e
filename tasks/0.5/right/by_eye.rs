//! Lines that are a little off, as if found by trial, and very large weights.

impl LinearClassifier {
    pub fn for_half_plane() -> Self {
        Self::new([1000.0, 5.0], -260.0)
    }

    pub fn for_diagonal() -> Self {
        Self::new([-740.0, -1000.0], -255.0)
    }
}
