//! Mistake: gathers all the results, then takes their mean
//! Message: never hold the whole array

impl Formula {
    pub fn mean(&self, sources: &[&dyn ChunkSource]) -> Result<f64, ChunkError> {
        let mut all = Vec::new();
        self.for_each_chunk(sources, &mut |_, values| {
            all.extend(values.iter().copied().map(f64::from));
            Ok(())
        })?;
        Ok(all.iter().sum::<f64>() / all.len() as f64)
    }
}
