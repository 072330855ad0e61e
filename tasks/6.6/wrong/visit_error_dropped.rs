//! Mistake: carries on when `visit` fails
//! Message: pass each error on

impl Formula {
    pub fn for_each_chunk(
        &self,
        sources: &[&dyn ChunkSource],
        visit: &mut Visit,
    ) -> Result<(), ChunkError> {
        use crate::store::chunks::{chunk_counts, chunk_region, indices_in, whole};

        let (shape, chunk_shape) = (sources[0].shape(), sources[0].chunk_shape());
        let readers = sources.iter().map(|source| source.reader());
        let mut readers = readers.collect::<Result<Vec<_>, _>>()?;
        let mut inputs = vec![Vec::new(); sources.len()];
        for chunk in indices_in(&whole(&chunk_counts(shape, &chunk_shape))) {
            let region = chunk_region(shape, &chunk_shape, &chunk);
            for (reader, input) in readers.iter_mut().zip(&mut inputs) {
                read_floats(reader.as_mut(), &region, input)?;
            }
            let _ = visit(&region, &self.apply(&inputs));
        }
        Ok(())
    }
}
