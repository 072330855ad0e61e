//! Mistake: uses the node's value for each input's
//! Message: values of the inputs

impl Scalar {
    pub fn chain_rule(&self, d_out: f64) -> Vec<(Scalar, f64)> {
        let mut pairs: Vec<(Scalar, f64)> = Vec::new();
        if let Some(op) = self.op() {
            let values: Vec<f64> = self.inputs().iter().map(|_| self.value()).collect();
            let shares = op.backward(&values, d_out);
            for i in 0..shares.len() {
                pairs.push((self.inputs()[i].clone(), shares[i]));
            }
        }
        pairs
    }
}
