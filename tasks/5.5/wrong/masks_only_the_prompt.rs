//! Mistake: masks only the first read
//! Message: `Mask::CausalAfter`

impl KeyValueCache {
    pub fn read(&mut self, model: &Gpt, ids: &Tensor) -> Tensor {
        let mut x = model.embed(ids, self.positions);
        let mut earlier = std::mem::take(&mut self.blocks).into_iter();
        for block in &model.blocks {
            let [queries, mut keys, mut values] =
                block.attention.split_heads(&block.norm1.forward(&x));
            if let Some([old_keys, old_values]) = earlier.next() {
                keys = Tensor::cat(&[old_keys, keys], 2);
                values = Tensor::cat(&[old_values, values], 2);
            }
            let gathered = queries.attention(
                &keys,
                &values,
                if self.positions == 0 {
                    Mask::Causal
                } else {
                    Mask::None
                },
            );
            x = block.feed_forward(&(x + block.attention.join_heads(&gathered)));
            self.blocks.push([keys, values]);
        }
        self.positions += ids.shape()[1];
        model.head.forward(&model.norm.forward(&x.select(1, -1)))
    }
}
