//! Mistake: inverts the slope
//! Message: wrong place

impl LinearClassifier {
    pub fn for_diagonal() -> Self {
        Self::new([-32.0, -24.0], -8.0)
    }
}
