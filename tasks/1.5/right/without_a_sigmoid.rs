//! Simplifies minus the logarithm of a sigmoid on paper first.

impl ScalarNetwork {
    pub fn loss(&self, points: &[Point]) -> Scalar {
        let mut total = Scalar::new(0.0);
        for point in points {
            let logit = self.forward(point.position);
            let own = if point.label { logit } else { -logit };
            total = total + ((-own).exp() + 1.0).log();
        }
        total / points.len() as f64
    }
}
