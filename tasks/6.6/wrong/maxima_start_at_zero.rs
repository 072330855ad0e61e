//! Mistake: starts each maximum at 0
//! Message: start from negative infinity

impl Formula {
    pub fn column_maxima(&self, sources: &[&dyn ChunkSource]) -> Result<Vec<f32>, ChunkError> {
        let mut maxima = vec![0.0_f32; sources[0].shape()[1]];
        self.for_each_chunk(sources, &mut |region, values| {
            let columns = &mut maxima[region[1].clone()];
            for row in values.chunks(columns.len()) {
                for (best, &value) in columns.iter_mut().zip(row) {
                    if value > *best || value.is_nan() {
                        *best = value;
                    }
                }
            }
            Ok(())
        })?;
        Ok(maxima)
    }
}
