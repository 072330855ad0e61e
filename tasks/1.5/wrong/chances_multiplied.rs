//! Mistake: multiplies the chances, and takes one logarithm at the end
//! Message: add up their logarithms

impl ScalarNetwork {
    pub fn loss(&self, points: &[Point]) -> Scalar {
        let mut total = Scalar::new(1.0);
        for point in points {
            let logit = self.forward(point.position);
            let own = if point.label { logit } else { -logit };
            total = total * own.sigmoid();
        }
        -total.log() / points.len() as f64
    }
}
