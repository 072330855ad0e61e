//! Mistake: never scales up
//! Message: not sure enough

impl LinearClassifier {
    pub fn for_half_plane() -> Self {
        Self::new([1.0, 0.0], -0.25)
    }
}
