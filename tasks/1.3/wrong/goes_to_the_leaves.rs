//! Mistake: carries on down to the leaves
//! Message: must stop at this scalar's own inputs

impl Scalar {
    pub fn chain_rule(&self, d_out: f64) -> Vec<(Scalar, f64)> {
        let mut pairs: Vec<(Scalar, f64)> = Vec::new();
        if let Some(op) = self.op() {
            let values: Vec<f64> = self.inputs().iter().map(|x| x.value()).collect();
            let shares = op.backward(&values, d_out);
            for i in 0..shares.len() {
                let input = &self.inputs()[i];
                if input.is_leaf() {
                    pairs.push((input.clone(), shares[i]));
                } else {
                    pairs.extend(input.chain_rule(shares[i]));
                }
            }
        }
        pairs
    }
}
