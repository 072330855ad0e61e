//! Mistake: ignores a stage's error
//! Message: pass a stage's error on

impl Runner {
    pub fn batch(
        &mut self,
        samples: &[usize],
        seed: u64,
        epoch: usize,
    ) -> Result<Tensor, StageError> {
        let mut batch = self.batches.take();
        for (row, &sample) in samples.iter().enumerate() {
            let mut draws = Draws::new(&[seed, epoch as u64, sample as u64]);
            self.inputs[0].row_mut(0).elements()[0] = sample as i64;
            for (place, stage) in self.stages.iter().enumerate() {
                let (done, rest) = self.inputs.split_at_mut(place + 1);
                let output = match rest.first_mut() {
                    Some(next) => next.row_mut(0),
                    None => batch.row_mut(row),
                };
                let _ = stage.fill(done[place].row(0), output, &mut self.scratch, &mut draws);
            }
        }
        Ok(self.batches.lend(batch, samples.len()))
    }
}
