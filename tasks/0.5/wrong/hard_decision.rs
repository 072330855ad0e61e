//! Mistake: returns the class, not its chance
//! Message: not rounded

impl LinearClassifier {
    pub fn probability(&self, position: [f64; 2]) -> f64 {
        if self.score(position) > 0.0 { 1.0 } else { 0.0 }
    }
}
