//! Mistake: has a relu after the first layer only
//! Message: after the second

impl ScalarNetwork {
    pub fn forward(&self, position: [f64; 2]) -> Scalar {
        let mut values = vec![Scalar::new(position[0]), Scalar::new(position[1])];
        for i in 0..3 {
            values = self.layers[i].forward(&values);
            if i < 1 {
                values = values.iter().map(|x| x.relu()).collect();
            }
        }
        values[0].clone()
    }
}
