//! Mistake: averages the chunks' means
//! Message: a mean of means

impl Formula {
    pub fn mean(&self, sources: &[&dyn ChunkSource]) -> Result<f64, ChunkError> {
        let (mut total, mut count) = (0.0, 0_usize);
        self.for_each_chunk(sources, &mut |_, values| {
            total += values.iter().copied().map(f64::from).sum::<f64>() / values.len() as f64;
            count += 1;
            Ok(())
        })?;
        Ok(total / count as f64)
    }
}
