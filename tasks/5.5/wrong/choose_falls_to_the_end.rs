//! Mistake: falls back on the very last token
//! Message: last token that has a chance

impl Sampler {
    pub fn choose(&self, logits: &[f64], draw: f64) -> usize {
        let (chances, mut total) = (self.chances(logits), 0.0);
        for (token, chance) in chances.iter().enumerate() {
            total += chance;
            if total > draw {
                return token;
            }
        }
        let last = chances.iter().len().checked_sub(1);
        last.expect("cannot sample: no token has a chance")
    }
}
