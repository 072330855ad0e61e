//! Mistake: takes the other class's probability
//! Message: its own class

impl ScalarNetwork {
    pub fn loss(&self, points: &[Point]) -> Scalar {
        let mut total = Scalar::new(0.0);
        for point in points {
            let logit = self.forward(point.position);
            let probability = if !point.label {
                logit.sigmoid()
            } else {
                (-logit).sigmoid()
            };
            total = total + probability.log();
        }
        -total / points.len() as f64
    }
}
