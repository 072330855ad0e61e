//! Mistake: has no nonlinearity
//! Message: a relu is missing

impl ScalarNetwork {
    pub fn forward(&self, position: [f64; 2]) -> Scalar {
        let mut values = vec![Scalar::new(position[0]), Scalar::new(position[1])];
        for i in 0..3 {
            values = self.layers[i].forward(&values);
        }
        values[0].clone()
    }
}
