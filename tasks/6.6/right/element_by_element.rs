//! Walks the tree for each element, finds the chunks by `overlaps`, and keeps a running mean.

impl Formula {
    pub fn apply(&self, inputs: &[Vec<f32>]) -> Vec<f32> {
        fn at(formula: &Formula, inputs: &[Vec<f32>], i: usize) -> f32 {
            match formula {
                Formula::Input(number) => inputs[*number][i],
                Formula::Number(value) => *value,
                Formula::Sqrt(a) => at(a, inputs, i).sqrt(),
                Formula::Add(a, b) => at(a, inputs, i) + at(b, inputs, i),
                Formula::Sub(a, b) => at(a, inputs, i) - at(b, inputs, i),
                Formula::Mul(a, b) => at(a, inputs, i) * at(b, inputs, i),
            }
        }
        (0..inputs[0].len()).map(|i| at(self, inputs, i)).collect()
    }

    pub fn for_each_chunk(
        &self,
        sources: &[&dyn ChunkSource],
        visit: &mut Visit,
    ) -> Result<(), ChunkError> {
        use crate::store::chunks::{overlaps, whole};

        let mut readers = Vec::new();
        for source in sources {
            readers.push(source.reader()?);
        }
        for part in overlaps(&sources[0].chunk_shape(), &whole(sources[0].shape())) {
            let mut inputs = Vec::new();
            for reader in &mut readers {
                let mut input = Vec::new();
                read_floats(&mut **reader, &part.in_slice, &mut input)?;
                inputs.push(input);
            }
            visit(&part.in_slice, &self.apply(&inputs))?;
        }
        Ok(())
    }

    pub fn mean(&self, sources: &[&dyn ChunkSource]) -> Result<f64, ChunkError> {
        let (mut mean, mut seen) = (0.0, 0.0);
        self.for_each_chunk(sources, &mut |_, values| {
            for &value in values {
                seen += 1.0;
                mean += (value as f64 - mean) / seen;
            }
            Ok(())
        })?;
        Ok(if seen == 0.0 { f64::NAN } else { mean })
    }

    pub fn column_maxima(&self, sources: &[&dyn ChunkSource]) -> Result<Vec<f32>, ChunkError> {
        let mut best = vec![-f32::INFINITY; sources[0].shape()[1]];
        self.for_each_chunk(sources, &mut |region, values| {
            for (column, &value) in region[1].clone().cycle().zip(values) {
                let either_is_nan = best[column].is_nan() || value.is_nan();
                best[column] = if either_is_nan {
                    f32::NAN
                } else {
                    best[column].max(value)
                };
            }
            Ok(())
        })?;
        Ok(best)
    }
}
