//! Mistake: gives each coordinate the other weight
//! Message: first weight multiplies `x`

impl LinearClassifier {
    pub fn score(&self, position: [f64; 2]) -> f64 {
        let ([a, b], [x, y]) = (self.weights(), position);
        b * x + a * y + self.bias()
    }
}
