//! Mistake: gives no pairs when the incoming derivative is 0
//! Message: every input needs a pair

impl Scalar {
    pub fn chain_rule(&self, d_out: f64) -> Vec<(Scalar, f64)> {
        let Some(op) = self.op().filter(|_| d_out != 0.0) else {
            return Vec::new();
        };
        let values: Vec<f64> = self.inputs().iter().map(Scalar::value).collect();
        let shares = op.backward(&values, d_out);
        self.inputs().iter().cloned().zip(shares).collect()
    }
}
