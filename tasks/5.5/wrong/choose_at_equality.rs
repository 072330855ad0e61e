//! Mistake: stops when the total equals the draw
//! Message: not equal to it

impl Sampler {
    pub fn choose(&self, logits: &[f64], draw: f64) -> usize {
        let (chances, mut total) = (self.chances(logits), 0.0);
        for (token, chance) in chances.iter().enumerate() {
            total += chance;
            if total >= draw {
                return token;
            }
        }
        let last = chances.iter().rposition(|&chance| chance > 0.0);
        last.expect("cannot sample: no token has a chance")
    }
}
