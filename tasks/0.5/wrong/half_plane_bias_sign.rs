//! Mistake: draws the line at -0.25
//! Message: wrong place

impl LinearClassifier {
    pub fn for_half_plane() -> Self {
        Self::new([40.0, 0.0], 10.0)
    }
}
