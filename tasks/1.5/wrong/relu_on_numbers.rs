//! Mistake: takes the relu of plain numbers
//! Message: cut between layers

impl ScalarNetwork {
    pub fn forward(&self, position: [f64; 2]) -> Scalar {
        let mut values = vec![Scalar::new(position[0]), Scalar::new(position[1])];
        for i in 0..3 {
            values = self.layers[i].forward(&values);
            if i < 2 {
                values = values
                    .iter()
                    .map(|x| Scalar::new(x.value().max(0.0)))
                    .collect();
            }
        }
        values[0].clone()
    }
}
