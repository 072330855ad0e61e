//! Mistake: assumes that there is an operation
//! Message: gives an empty list

impl Scalar {
    pub fn chain_rule(&self, d_out: f64) -> Vec<(Scalar, f64)> {
        let values: Vec<f64> = self.inputs().iter().map(|x| x.value()).collect();
        let shares = self.op().unwrap().backward(&values, d_out);
        self.inputs().iter().cloned().zip(shares).collect()
    }
}
