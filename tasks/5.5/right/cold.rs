//! Written by a model from the book alone, with no sight of the reference.

impl Sampler {
    fn chances(&self, logits: &[f64]) -> Vec<f64> {
        let mut order: Vec<usize> = (0..logits.len()).collect();
        order.sort_by(|&a, &b| logits[b].total_cmp(&logits[a]));
        let mut chances = vec![0.0; logits.len()];
        if self.temperature == 0.0 {
            chances[order[0]] = 1.0;
            return chances;
        }
        let top = logits[order[0]];
        for &i in order.iter().take(self.top_k) {
            chances[i] = ((logits[i] - top) / self.temperature).exp();
        }
        let total: f64 = chances.iter().sum();
        chances.iter().map(|c| c / total).collect()
    }

    fn choose(&self, logits: &[f64], draw: f64) -> usize {
        let chances = self.chances(logits);
        let mut total = 0.0;
        for (i, c) in chances.iter().enumerate() {
            total += c;
            if total > draw {
                return i;
            }
        }
        chances.iter().rposition(|&c| c > 0.0).unwrap()
    }
}

impl KeyValueCache {
    fn read(&mut self, model: &Gpt, ids: &Tensor) -> Tensor {
        let mut x = model.embed(ids, self.positions);
        let mut kept = Vec::new();
        for (i, block) in model.blocks.iter().enumerate() {
            let [q, mut k, mut v] = block.attention.split_heads(&block.norm1.forward(&x));
            if let Some([old_k, old_v]) = self.blocks.get(i) {
                k = Tensor::cat(&[old_k.clone(), k], 2);
                v = Tensor::cat(&[old_v.clone(), v], 2);
            }
            let results = q.attention(&k, &v, Mask::CausalAfter(self.positions));
            x = block.feed_forward(&(&x + block.attention.join_heads(&results)));
            kept.push([k, v]);
        }
        self.blocks = kept;
        self.positions += ids.shape()[1];
        model.head.forward(&model.norm.forward(&x.select(1, -1)))
    }
}
