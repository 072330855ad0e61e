//! Mistake: builds the loss from relus, which leaves it the wrong slope at a logit of 0
//! Message: its history is not

impl ScalarNetwork {
    pub fn loss(&self, points: &[Point]) -> Scalar {
        let mut total = Scalar::new(0.0);
        for point in points {
            let logit = self.forward(point.position);
            let own = if point.label { logit } else { -logit };
            let size = own.relu() + (-&own).relu();
            total = total + (-own).relu() + ((-size).exp() + 1.0).log();
        }
        total / points.len() as f64
    }
}
