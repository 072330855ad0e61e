//! Mistake: subtracts class 1's probability from 1
//! Message: rounds to 1

impl ScalarNetwork {
    pub fn loss(&self, points: &[Point]) -> Scalar {
        let mut total = Scalar::new(0.0);
        for point in points {
            let logit = self.forward(point.position);
            let probability = if point.label {
                logit.sigmoid()
            } else {
                1.0 - logit.sigmoid()
            };
            total = total + probability.log();
        }
        -total / points.len() as f64
    }
}
