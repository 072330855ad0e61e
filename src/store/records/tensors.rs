//! A `.beton` file seen as tensors, each with a first axis of samples.

use std::ops::Range;
use std::path::Path;

use bytemuck::Pod;

use super::header::{FieldDescription, MAX_PAGE_SIZE, type_name};
use super::writer::DEFAULT_PAGE_SIZE;
use super::{ArrayField, Decoder, FloatField, IntField, RecordWriter, Records};
use crate::nn::StateDict;
use crate::store::chunks::{dense_runs, shape_of};
use crate::store::elements::{byte_count, encoding_of, filled, on_host};
use crate::store::error::{on_file, require};
use crate::store::format::Format;
use crate::store::{ArrayInfo, Cause, StoreError};
use crate::tensor::Tensor;
use crate::tensor_data::{TensorData, reserve};
use crate::tensor_ops::{DType, Element};

/// Writes `tensors` as a `.beton` file, with a field for each. Their first axes are the samples.
///
/// An i64 or f64 tensor of one axis becomes an [`IntField`] or a [`FloatField`], and any other an
/// [`ArrayField`].
///
/// # Errors
///
/// If there is no tensor, the first axes differ, a sample is empty or past 2 GiB, a name is not 1
/// to 16 characters of ASCII, or the file cannot be written.
pub fn save_beton(path: impl AsRef<Path>, tensors: &StateDict) -> Result<(), StoreError> {
    on_file(&path, |_| writer_of(tensors))?.write(path)
}

fn writer_of(tensors: &StateDict) -> Result<RecordWriter<'static>, Cause> {
    let first = tensors.values().find_map(|tensor| tensor.shape().first());
    let samples = first.copied().unwrap_or(0);
    let (mut writer, mut sample_bytes) = (RecordWriter::new(samples), 0_usize);
    for (name, tensor) in tensors {
        let (dtype, shape) = (tensor.dtype(), tensor.shape());
        require!(!shape.is_empty(), "{name:?}: it has no axis of samples");
        require!(
            shape[0] == samples,
            "{name:?}: it has {} samples, and the first tensor has {samples}",
            shape[0]
        );
        require!(
            !shape[1..].contains(&0),
            "{name:?}: the samples of {shape:?} are empty"
        );
        let tensor = tensor.detach().to_device(tensor.device().host());
        writer = match (dtype, &shape[1..]) {
            (DType::I64, []) => {
                let data = tensor.to_data::<i64>();
                writer.field(name, IntField, move |sample| {
                    data.get(&[sample]).map_err(Cause::contents)
                })
            }
            (DType::F64, []) => {
                let data = tensor.to_data::<f64>();
                writer.field(name, FloatField, move |sample| {
                    data.get(&[sample]).map_err(Cause::contents)
                })
            }
            (_, shape) => {
                sample_bytes = sample_bytes.saturating_add(byte_count(encoding_of(dtype), shape)?);
                let field = ArrayField::new(dtype, shape);
                writer.field(name, field, move |sample| Ok(tensor.select(0, sample)))
            }
        };
    }
    // With eight samples or more to a page, little of it is padding.
    let room = sample_bytes.saturating_mul(samples.min(8));
    Ok(writer.page_size((room.clamp(DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE)).next_power_of_two()))
}

impl Format for Records {
    fn arrays(&self) -> Result<Vec<ArrayInfo>, Cause> {
        let describe = |FieldDescription { name, type_id, .. }: &FieldDescription| {
            let mut info = ArrayInfo {
                name: name.clone(),
                shape: vec![self.len()],
                stored_type: type_name(*type_id).to_owned(),
                unreadable: None,
            };
            match self.entries(name).and_then(Decoder::new) {
                Ok(decoder) => {
                    info.shape.extend(decoder.shape());
                    info.stored_type = decoder.stored_type();
                }
                Err(cause) => {
                    let (reason, name) = (cause.to_string(), format!("{name:?}: "));
                    info.unreadable = Some(reason.trim_start_matches(&name).to_owned());
                }
            }
            info
        };
        Ok(self.fields().iter().map(describe).collect())
    }

    fn read_region(&self, name: &str, region: &[Range<usize>]) -> Result<Tensor, Cause> {
        let decoder = Decoder::new(self.entries(name)?)?;
        match decoder.dtype() {
            DType::F32 => stack::<f32>(&decoder, region),
            DType::F64 => stack::<f64>(&decoder, region),
            DType::I64 => stack::<i64>(&decoder, region),
            DType::U8 => stack::<u8>(&decoder, region),
            DType::Bool => Ok(stack::<u8>(&decoder, region)?.to_dtype(DType::Bool)),
        }
    }
}

fn stack<T: Element + Pod>(decoder: &Decoder, region: &[Range<usize>]) -> Result<Tensor, Cause> {
    let shape = shape_of(region);
    let mut elements = reserve::<T>(&shape).map_err(Cause::contents)?;
    if !shape.contains(&0) {
        let mut buffer = filled(decoder.shape(), T::default()).map_err(Cause::contents)?;
        for sample in region[0].clone() {
            decoder.fill(sample, bytemuck::cast_slice_mut(&mut buffer))?;
            for [run] in dense_runs(1, [(decoder.shape(), &region[1..])]) {
                elements.extend_from_slice(&buffer[run]);
            }
        }
    }
    let data = TensorData::new(elements, &shape[..]).map_err(Cause::contents)?;
    Ok(on_host(data))
}
