//! Mistake: draws the line through the centre
//! Message: with no bias

impl LinearClassifier {
    pub fn for_half_plane() -> Self {
        Self::new([40.0, 0.0], 0.0)
    }
}
