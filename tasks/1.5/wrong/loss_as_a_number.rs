//! Mistake: adds up plain numbers
//! Message: cut inside `loss`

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
            total = total + chance.log().value();
        }
        -total / points.len() as f64
    }
}
