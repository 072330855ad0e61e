//! Shuffles by sorting on random keys, crops a pixel at a time, and treats the last stage apart.

pub fn shuffled(count: usize, seed: u64, epoch: usize) -> Vec<usize> {
    let mut draws = Draws::new(&[epoch as u64, 99, seed]);
    let mut keyed: Vec<(f64, usize)> = (0..count).map(|sample| (draws.uniform(), sample)).collect();
    keyed.sort_by(|a, b| a.0.total_cmp(&b.0));
    keyed.into_iter().map(|(_, sample)| sample).collect()
}

impl RandomCrop {
    fn output_form(&self, input: &Form) -> Result<Form, StageError> {
        let mut output = input.clone();
        let first = input.shape.len().checked_sub(2).ok_or("too few axes")?;
        for axis in 0..2 {
            if input.shape[first + axis] + 2 * self.padding < self.size[axis] {
                return Err("the window is too large".into());
            }
            output.shape[first + axis] = self.size[axis];
        }
        Ok(output)
    }

    fn cut<T: Copy + Default>(
        &self,
        input: &[T],
        [height, width]: [usize; 2],
        output: &mut [T],
        draws: &mut Draws,
    ) {
        let [rows, columns] = self.size;
        let lefts = width + 2 * self.padding + 1 - columns;
        let place = draws.below(lefts * (height + 2 * self.padding + 1 - rows));
        for (i, pixel) in output.iter_mut().enumerate() {
            let y = (i / columns % rows + place / lefts).wrapping_sub(self.padding);
            let x = (i % columns + place % lefts).wrapping_sub(self.padding);
            *pixel = match y < height && x < width {
                true => input[(i / (rows * columns) * height + y) * width + x],
                false => T::default(),
            };
        }
    }
}

impl Runner {
    pub fn new(stages: Vec<Arc<dyn Stage>>, most_rows: usize) -> Result<Self, StageError> {
        let mut forms = vec![Form::new([], DType::I64)];
        for stage in &stages {
            forms.push(stage.declare(&forms[forms.len() - 1])?);
        }
        let batches = Pool::new(&forms.pop().unwrap(), most_rows)?;
        let wants = stages
            .iter()
            .zip(&forms)
            .map(|(stage, form)| stage.scratch_bytes(form));
        Ok(Self {
            scratch: allocate_scratch(wants.max().unwrap())?,
            inputs: forms
                .iter()
                .map(|form| Rows::new(form, 1))
                .collect::<Result<_, _>>()?,
            stages,
            batches,
        })
    }

    pub fn batch(
        &mut self,
        samples: &[usize],
        seed: u64,
        epoch: usize,
    ) -> Result<Tensor, StageError> {
        let (last, others) = self.stages.split_last().unwrap();
        let mut batch = self.batches.take();
        for row in (0..samples.len()).rev() {
            let draws = &mut Draws::new(&[seed, epoch as u64, samples[row] as u64]);
            let mut inputs = self.inputs.iter_mut();
            let mut input = inputs.next().unwrap();
            input.row_mut(0).elements().fill(samples[row] as i64);
            for (stage, output) in others.iter().zip(inputs) {
                stage.fill(input.row(0), output.row_mut(0), &mut self.scratch, draws)?;
                input = output;
            }
            last.fill(input.row(0), batch.row_mut(row), &mut self.scratch, draws)?;
        }
        Ok(self.batches.lend(batch, samples.len()))
    }
}
