//! Mistake: always takes the likeliest token
//! Message: running total

impl Sampler {
    pub fn choose(&self, logits: &[f64], draw: f64) -> usize {
        let probabilities = self.chances(logits);
        (0..probabilities.len())
            .max_by(|&a, &b| probabilities[a].total_cmp(&probabilities[b]))
            .unwrap()
    }
}
