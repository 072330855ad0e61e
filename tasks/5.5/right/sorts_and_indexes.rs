//! Sorts all the tokens, works with logarithms, and changes the cache in place.

impl Sampler {
    pub fn chances(&self, logits: &[f64]) -> Vec<f64> {
        let mut ranked: Vec<(usize, f64)> = logits.iter().copied().enumerate().collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        let (mut chances, (best, top)) = (vec![0.0; logits.len()], ranked[0]);
        if self.temperature == 0.0 {
            chances[best] = 1.0;
            return chances;
        }
        ranked.truncate(self.top_k);
        let scaled = |logit: f64| (logit - top) / self.temperature;
        let log_total = ranked
            .iter()
            .map(|pair| scaled(pair.1).exp())
            .sum::<f64>()
            .ln();
        for (token, logit) in ranked {
            chances[token] = (scaled(logit) - log_total).exp();
        }
        chances
    }
}

impl Sampler {
    pub fn choose(&self, logits: &[f64], draw: f64) -> usize {
        let (mut left, mut chosen) = (draw, 0);
        for (token, chance) in self.chances(logits).into_iter().enumerate() {
            if chance > 0.0 && left >= 0.0 {
                (left, chosen) = (left - chance, token);
            }
        }
        chosen
    }
}

impl KeyValueCache {
    pub fn read(&mut self, model: &Gpt, ids: &Tensor) -> Tensor {
        let old = self.positions;
        self.positions = old + ids.shape()[1];
        let mut x = model.embed(ids, old);
        for (i, block) in model.blocks.iter().enumerate() {
            let [q, k, v] = block.attention.split_heads(&block.norm1.forward(&x));
            if old == 0 {
                self.blocks.push([k, v]);
            } else {
                for (kept, new) in self.blocks[i].iter_mut().zip([k, v]) {
                    *kept = Tensor::cat(&[&*kept, &new], -2);
                }
            }
            let [k, v] = &self.blocks[i];
            let results = q.attention_weights(k, Mask::CausalAfter(old)).matmul(v);
            x = block.feed_forward(&(block.attention.join_heads(&results) + x));
        }
        model.head.forward(&model.norm.forward(&x)).select(1, -1)
    }
}
