//! Mistake: always takes the likeliest token
//! Message: running total

impl Sampler {
    pub fn choose(&self, logits: &[f64], draw: f64) -> usize {
        let chances = self.chances(logits);
        (0..chances.len())
            .max_by(|&a, &b| chances[a].total_cmp(&chances[b]))
            .unwrap()
    }
}
