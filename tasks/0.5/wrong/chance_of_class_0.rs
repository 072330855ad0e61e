//! Mistake: flips the sign of the score
//! Message: chance of class 0

impl LinearClassifier {
    pub fn probability(&self, position: [f64; 2]) -> f64 {
        operators::sigmoid(-self.score(position))
    }
}
