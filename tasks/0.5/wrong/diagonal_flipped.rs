//! Mistake: puts class 1 above the line
//! Message: classes are swapped

impl LinearClassifier {
    pub fn for_diagonal() -> Self {
        Self::new([24.0, 32.0], 8.0)
    }
}
