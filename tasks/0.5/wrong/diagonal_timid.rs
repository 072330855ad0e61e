//! Mistake: scales up, but not quite enough
//! Message: not sure enough

impl LinearClassifier {
    pub fn for_diagonal() -> Self {
        Self::new([-12.0, -16.0], -4.0)
    }
}
