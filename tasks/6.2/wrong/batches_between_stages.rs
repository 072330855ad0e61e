//! Mistake: makes room for a whole batch between stages
//! Message: input is one row

impl Runner {
    pub fn new(stages: Vec<Arc<dyn Stage>>, most_rows: usize) -> Result<Self, StageError> {
        let mut form = Form::new([], DType::I64);
        let (mut inputs, mut scratch_bytes) = (Vec::new(), 0);
        for stage in &stages {
            let output = stage.declare(&form)?;
            scratch_bytes = scratch_bytes.max(stage.scratch_bytes(&form));
            inputs.push(Rows::new(&form, most_rows.max(1))?);
            form = output;
        }
        Ok(Self {
            stages,
            inputs,
            scratch: allocate_scratch(scratch_bytes)?,
            batches: Pool::new(&form, most_rows)?,
        })
    }
}
