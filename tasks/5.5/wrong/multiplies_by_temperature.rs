//! Mistake: multiplies by the temperature
//! Message: divide the logits by the temperature

impl Sampler {
    pub fn chances(&self, logits: &[f64]) -> Vec<f64> {
        let (count, temperature) = match self.temperature {
            0.0 => (1, 1.0),
            temperature => (self.top_k.min(logits.len()), temperature),
        };
        let mut order: Vec<usize> = (0..logits.len()).collect();
        order.select_nth_unstable_by(count - 1, |&a, &b| {
            let by_logit = logits[b].partial_cmp(&logits[a]);
            by_logit
                .expect("cannot sample: a logit is NaN")
                .then(a.cmp(&b))
        });
        let top = logits.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let mut weights = vec![0.0; logits.len()];
        for &token in &order[..count] {
            weights[token] = ((logits[token] - top) * temperature).exp();
        }
        let total: f64 = weights.iter().sum();
        weights.into_iter().map(|weight| weight / total).collect()
    }
}
