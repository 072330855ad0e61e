//! Mistake: opens the readers again for each chunk
//! Message: open each reader once

impl Formula {
    pub fn for_each_chunk(
        &self,
        sources: &[&dyn ChunkSource],
        visit: &mut Visit,
    ) -> Result<(), ChunkError> {
        use crate::store::chunks::{chunk_counts, chunk_region, indices_in, whole};

        let (shape, chunk_shape) = (sources[0].shape(), sources[0].chunk_shape());
        let mut inputs = vec![Vec::new(); sources.len()];
        for chunk in indices_in(&whole(&chunk_counts(shape, &chunk_shape))) {
            let region = chunk_region(shape, &chunk_shape, &chunk);
            for (source, input) in sources.iter().zip(&mut inputs) {
                read_floats(source.reader()?.as_mut(), &region, input)?;
            }
            visit(&region, &self.apply(&inputs))?;
        }
        Ok(())
    }
}
