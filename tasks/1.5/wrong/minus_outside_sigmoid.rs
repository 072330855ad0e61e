//! Mistake: negates the sigmoid where it means the logit
//! Message: logarithm of a negative number

impl ScalarNetwork {
    pub fn loss(&self, points: &[Point]) -> Scalar {
        let mut total = Scalar::new(0.0);
        for point in points {
            let logit = self.forward(point.position);
            let chance = if point.label {
                logit.sigmoid()
            } else {
                -logit.sigmoid()
            };
            total = total - chance.log();
        }
        total / points.len() as f64
    }
}
