//! Mistake: leaves out the bias
//! Message: bias must be added

impl LinearClassifier {
    pub fn score(&self, position: [f64; 2]) -> f64 {
        let ([a, b], [x, y]) = (self.weights(), position);
        a * x + b * y
    }
}
