//! Mistake: counts the padding on one side only
//! Message: padding on both sides

impl RandomCrop {
    fn output_form(&self, input: &Form) -> Result<Form, StageError> {
        let Some((leading, image)) = input.shape.split_last_chunk::<2>() else {
            return Err(format!("cannot crop {input}: it has fewer than two axes").into());
        };
        let Self { size, padding } = *self;
        if (0..2).any(|axis| size[axis].saturating_sub(padding) > image[axis]) {
            return Err(format!("cannot crop {size:?} from {input}, padded by {padding}").into());
        }
        Ok(Form::new([leading, &size].concat(), input.dtype))
    }
}
