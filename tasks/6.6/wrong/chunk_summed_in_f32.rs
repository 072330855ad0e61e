//! Mistake: adds up each chunk in f32
//! Message: widen each value

impl Formula {
    pub fn mean(&self, sources: &[&dyn ChunkSource]) -> Result<f64, ChunkError> {
        let (mut total, mut count) = (0.0, 0_usize);
        self.for_each_chunk(sources, &mut |_, values| {
            total += f64::from(values.iter().sum::<f32>());
            count += values.len();
            Ok(())
        })?;
        Ok(total / count as f64)
    }
}
