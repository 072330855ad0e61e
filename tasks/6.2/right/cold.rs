//! Written by a model from the book alone, with no sight of the reference.

fn shuffled(count: usize, seed: u64, epoch: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..count).collect();
    let mut draws = Draws::new(&[seed, epoch as u64]);
    for place in (1..count).rev() {
        order.swap(place, draws.below(place + 1));
    }
    order
}

impl RandomCrop {
    fn output_form(&self, input: &Form) -> Result<Form, StageError> {
        let n = input.shape.len();
        if n < 2 {
            return Err("a crop needs two axes".into());
        }
        let mut shape = input.shape.clone();
        for i in 0..2 {
            if self.size[i] > shape[n - 2 + i] + 2 * self.padding {
                return Err("the window is too large".into());
            }
            shape[n - 2 + i] = self.size[i];
        }
        Ok(Form::new(shape, input.dtype))
    }

    fn cut<T: Copy + Default>(
        &self,
        input: &[T],
        [height, width]: [usize; 2],
        output: &mut [T],
        draws: &mut Draws,
    ) {
        let [h, w] = self.size;
        let p = self.padding;
        let top = draws.below(height + 2 * p - h + 1);
        let left = draws.below(width + 2 * p - w + 1);
        for plane in 0..input.len() / (height * width) {
            for y in 0..h {
                for x in 0..w {
                    let (py, px) = (top + y, left + x);
                    let inside = py >= p && py < height + p && px >= p && px < width + p;
                    output[(plane * h + y) * w + x] = if inside {
                        input[(plane * height + py - p) * width + px - p]
                    } else {
                        T::default()
                    };
                }
            }
        }
    }
}

impl Runner {
    fn new(stages: Vec<Arc<dyn Stage>>, most_rows: usize) -> Result<Self, StageError> {
        let mut form = Form::new([], DType::I64);
        let mut inputs = Vec::new();
        let mut most = 0;
        for stage in &stages {
            inputs.push(Rows::new(&form, 1)?);
            let next = stage.declare(&form)?;
            most = most.max(stage.scratch_bytes(&form));
            form = next;
        }
        Ok(Self {
            stages,
            inputs,
            scratch: allocate_scratch(most)?,
            batches: Pool::new(&form, most_rows)?,
        })
    }

    fn batch(&mut self, samples: &[usize], seed: u64, epoch: usize) -> Result<Tensor, StageError> {
        let mut batch = self.batches.take();
        for (i, &sample) in samples.iter().enumerate() {
            let mut draws = Draws::new(&[seed, epoch as u64, sample as u64]);
            self.inputs[0].row_mut(0).elements::<i64>()[0] = sample as i64;
            for (k, stage) in self.stages.iter().enumerate() {
                let (before, after) = self.inputs.split_at_mut(k + 1);
                let output = match after.first_mut() {
                    Some(next) => next.row_mut(0),
                    None => batch.row_mut(i),
                };
                stage.fill(before[k].row(0), output, &mut self.scratch, &mut draws)?;
            }
        }
        Ok(self.batches.lend(batch, samples.len()))
    }
}
