//! Written by a model from the book alone, with no sight of the reference.

impl Formula {
    fn apply(&self, inputs: &[Vec<f32>]) -> Vec<f32> {
        let both = |a: &Formula, b: &Formula, f: fn(f32, f32) -> f32| -> Vec<f32> {
            a.apply(inputs)
                .into_iter()
                .zip(b.apply(inputs))
                .map(|(x, y)| f(x, y))
                .collect()
        };
        match self {
            Formula::Input(i) => inputs[*i].clone(),
            Formula::Number(n) => vec![*n; inputs[0].len()],
            Formula::Sqrt(a) => a.apply(inputs).iter().map(|x| x.sqrt()).collect(),
            Formula::Add(a, b) => both(a, b, |x, y| x + y),
            Formula::Sub(a, b) => both(a, b, |x, y| x - y),
            Formula::Mul(a, b) => both(a, b, |x, y| x * y),
        }
    }

    fn for_each_chunk(
        &self,
        sources: &[&dyn ChunkSource],
        visit: &mut Visit,
    ) -> Result<(), ChunkError> {
        use crate::store::chunks::{chunk_counts, chunk_region, indices_in, whole};
        let (shape, chunk_shape) = (sources[0].shape(), sources[0].chunk_shape());
        let mut readers = Vec::new();
        for source in sources {
            readers.push(source.reader()?);
        }
        let mut inputs = vec![Vec::new(); sources.len()];
        for chunk in indices_in(&whole(&chunk_counts(shape, &chunk_shape))) {
            let region = chunk_region(shape, &chunk_shape, &chunk);
            for (reader, values) in readers.iter_mut().zip(&mut inputs) {
                read_floats(reader.as_mut(), &region, values)?;
            }
            visit(&region, &self.apply(&inputs))?;
        }
        Ok(())
    }

    fn mean(&self, sources: &[&dyn ChunkSource]) -> Result<f64, ChunkError> {
        let (mut total, mut count) = (0.0, 0_usize);
        self.for_each_chunk(sources, &mut |_, values| {
            total += values.iter().map(|&v| f64::from(v)).sum::<f64>();
            count += values.len();
            Ok(())
        })?;
        Ok(total / count as f64)
    }

    fn column_maxima(&self, sources: &[&dyn ChunkSource]) -> Result<Vec<f32>, ChunkError> {
        let mut maxima = vec![f32::NEG_INFINITY; sources[0].shape()[1]];
        self.for_each_chunk(sources, &mut |region, values| {
            for (i, &v) in values.iter().enumerate() {
                let best = &mut maxima[region[1].start + i % region[1].len()];
                if v.is_nan() || v > *best {
                    *best = v;
                }
            }
            Ok(())
        })?;
        Ok(maxima)
    }
}
