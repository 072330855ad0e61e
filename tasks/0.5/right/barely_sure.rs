//! Plain arithmetic, and weights that are only just large enough.

impl LinearClassifier {
    pub fn score(&self, position: [f64; 2]) -> f64 {
        let ([a, b], [x, y]) = (self.weights(), position);
        self.bias() + a * x + b * y
    }

    pub fn probability(&self, position: [f64; 2]) -> f64 {
        1.0 / (1.0 + (-self.score(position)).exp())
    }

    pub fn for_half_plane() -> Self {
        Self::new([22.0, 0.0], -5.5)
    }

    pub fn for_diagonal() -> Self {
        let scale = 17.6;
        Self::new([-0.75 * scale, -scale], -0.25 * scale)
    }
}
