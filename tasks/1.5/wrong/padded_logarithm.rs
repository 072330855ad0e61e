//! Mistake: adds a small constant inside the logarithm
//! Message: add no small constant

impl ScalarNetwork {
    pub fn loss(&self, points: &[Point]) -> Scalar {
        let mut total = Scalar::new(0.0);
        for point in points {
            let logit = self.forward(point.position);
            let chance = if point.label {
                logit.sigmoid()
            } else {
                (-logit).sigmoid()
            };
            total = total + (chance + 1e-12).log();
        }
        -total / points.len() as f64
    }
}
