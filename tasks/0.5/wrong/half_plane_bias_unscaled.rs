//! Mistake: scales the weights but not the bias
//! Message: wrong place

impl LinearClassifier {
    pub fn for_half_plane() -> Self {
        Self::new([40.0, 0.0], -0.25)
    }
}
