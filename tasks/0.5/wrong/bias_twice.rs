//! Mistake: adds the bias to each term
//! Message: once

impl LinearClassifier {
    pub fn score(&self, position: [f64; 2]) -> f64 {
        let ([a, b], [x, y]) = (self.weights(), position);
        (a * x + self.bias()) + (b * y + self.bias())
    }
}
