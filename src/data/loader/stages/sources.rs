//! The stages that begin a pipeline, by turning a sample's number into the sample.

use bytemuck::cast_slice_mut;

use crate::data::loader::{Draws, Form, Row, RowMut, Stage, StageError};
use crate::store::records::Decoder;
use crate::tensor_data::TensorData;
use crate::tensor_ops::{DType, Element};

fn sample_number(input: &Row) -> usize {
    input.elements::<i64>()[0] as usize
}

/// Reads one field of a file of records.
pub struct Decode(pub Decoder);

impl Stage for Decode {
    fn declare(&self, _: &Form) -> Result<Form, StageError> {
        Ok(Form::new(self.0.shape(), self.0.dtype()))
    }

    /// Not every byte is a `bool`, so those cannot be decoded in place.
    fn scratch_bytes(&self, _: &Form) -> usize {
        match self.0.dtype() {
            DType::Bool => self.0.shape().iter().product(),
            _ => 0,
        }
    }

    fn prepare(&self, samples: &[usize]) {
        self.0.warm(samples);
    }

    fn fill(
        &self,
        input: Row,
        output: RowMut,
        scratch: &mut [u8],
        _: &mut Draws,
    ) -> Result<(), StageError> {
        let decode = |bytes: &mut [u8]| self.0.decode_into(sample_number(&input), bytes);
        match output.form().dtype {
            DType::F32 => decode(cast_slice_mut(output.elements::<f32>()))?,
            DType::F64 => decode(cast_slice_mut(output.elements::<f64>()))?,
            DType::I64 => decode(cast_slice_mut(output.elements::<i64>()))?,
            DType::U8 => decode(output.elements())?,
            DType::Bool => {
                let truths = output.elements::<bool>();
                decode(&mut scratch[..truths.len()])?;
                for (truth, byte) in truths.iter_mut().zip(scratch) {
                    *truth = *byte != 0;
                }
            }
        }
        Ok(())
    }
}

/// Copies a slice along the first axis of a contiguous array.
pub struct Lookup<T>(pub TensorData<T>);

impl<T: Element> Stage for Lookup<T> {
    fn declare(&self, _: &Form) -> Result<Form, StageError> {
        Ok(Form::new(&self.0.shape()[1..], T::DTYPE))
    }

    fn fill(
        &self,
        input: Row,
        output: RowMut,
        _: &mut [u8],
        _: &mut Draws,
    ) -> Result<(), StageError> {
        let output = output.elements::<T>();
        let start = self.0.offset() + sample_number(&input) * output.len();
        output.copy_from_slice(&self.0.storage()[start..start + output.len()]);
        Ok(())
    }
}
