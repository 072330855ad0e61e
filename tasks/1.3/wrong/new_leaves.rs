//! Mistake: pairs the derivatives with new scalars
//! Message: clone of the input itself

impl Scalar {
    pub fn chain_rule(&self, d_out: f64) -> Vec<(Scalar, f64)> {
        let mut pairs: Vec<(Scalar, f64)> = Vec::new();
        if let Some(op) = self.op() {
            let values: Vec<f64> = self.inputs().iter().map(|x| x.value()).collect();
            let shares = op.backward(&values, d_out);
            for i in 0..shares.len() {
                pairs.push((Scalar::new(values[i]), shares[i]));
            }
        }
        pairs
    }
}
