//! Mistake: puts class 1 on the left
//! Message: classes are swapped

impl LinearClassifier {
    pub fn for_half_plane() -> Self {
        Self::new([-40.0, 0.0], 10.0)
    }
}
