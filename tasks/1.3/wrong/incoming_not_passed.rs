//! Mistake: asks the operation for its slopes alone
//! Message: the `d_out` that was given

impl Scalar {
    pub fn chain_rule(&self, d_out: f64) -> Vec<(Scalar, f64)> {
        let mut pairs: Vec<(Scalar, f64)> = Vec::new();
        if let Some(op) = self.op() {
            let values: Vec<f64> = self.inputs().iter().map(|x| x.value()).collect();
            let shares = op.backward(&values, 1.0);
            for i in 0..shares.len() {
                pairs.push((self.inputs()[i].clone(), shares[i]));
            }
        }
        pairs
    }
}
