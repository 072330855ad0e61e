//! Mistake: writes the sigmoid again, in the form that overflows
//! Message: overflows

impl LinearClassifier {
    pub fn probability(&self, position: [f64; 2]) -> f64 {
        let e = self.score(position).exp();
        e / (1.0 + e)
    }
}
