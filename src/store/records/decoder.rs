//! Reading a field of numbers into a buffer that the caller owns, as a loader needs.

use super::header::{type_name, u64_at};
use super::image::StoredImage;
use super::reader::Entries;
use super::{ArrayField, Field, FloatField, ImageField, IntField, Records};
use crate::store::elements::{byte_count, encoding_of};
use crate::store::error::{on_file, require};
use crate::store::{Cause, StoreError};
use crate::tensor_ops::DType;

/// Reads a field whose samples are all tensors of one shape. It keeps the file open.
#[derive(Clone, Debug)]
pub struct Decoder {
    entries: Entries,
    kind: SampleKind,
    dtype: DType,
    shape: Vec<usize>,
    /// The length of one decoded sample.
    bytes: usize,
}

#[derive(Clone, Debug)]
enum SampleKind {
    Scalar,
    Array(ArrayField),
    Image { any_jpeg: bool },
}

impl Records {
    /// A decoder for the field of integers, floats, arrays or images called `name`.
    ///
    /// This checks every entry of the field, so the file can back the shape that it reports.
    ///
    /// # Errors
    ///
    /// If there is no such field, it has another type, its images differ in size, or an entry is
    /// damaged.
    pub fn decoder(&self, name: &str) -> Result<Decoder, StoreError> {
        on_file(self.path(), |_| Decoder::new(self.entries(name)?))
    }
}

impl Decoder {
    pub(super) fn new(entries: Entries) -> Result<Self, Cause> {
        let description = entries.description();
        let in_field = |cause: Cause| cause.in_entry(&description.name);
        let (kind, dtype, shape) = match description.type_id {
            IntField::TYPE_ID => (SampleKind::Scalar, DType::I64, Vec::new()),
            FloatField::TYPE_ID => (SampleKind::Scalar, DType::F64, Vec::new()),
            ArrayField::TYPE_ID => {
                let field = ArrayField::from_arguments(&description.arguments).map_err(in_field)?;
                check_blobs(&entries, |sample| {
                    entries.read(sample, |entry, blobs| field.blob(entry, blobs))
                })?;
                let (dtype, shape) = (field.dtype(), field.shape().to_vec());
                (SampleKind::Array(field), dtype, shape)
            }
            ImageField::TYPE_ID => {
                let (shape, any_jpeg) = survey_images(&entries)?;
                (SampleKind::Image { any_jpeg }, DType::U8, shape.to_vec())
            }
            other => {
                let reason = format!("a {} field is not a tensor", type_name(other));
                return Err(in_field(Cause::Contents(reason)));
            }
        };
        Ok(Self {
            bytes: byte_count(encoding_of(dtype), &shape).map_err(in_field)?,
            entries,
            kind,
            dtype,
            shape,
        })
    }

    /// The shape of one sample: `[]` for an integer or a float, and `[height, width, 3]` for an
    /// image.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The type of the elements that it writes.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// Fills `out` with a sample's elements, row-major and native-endian. A truth value is a byte
    /// of 0 or 1. Only a JPEG or an error allocates.
    ///
    /// # Errors
    ///
    /// If there is no such sample, `out` is not exactly its length, or its value is damaged.
    pub fn decode_into(&self, sample: usize, out: &mut [u8]) -> Result<(), StoreError> {
        on_file(self.entries.records.path(), |_| self.fill(sample, out))
    }

    /// Gets ready to decode `samples`. A long blob needs no help past its start.
    pub(crate) fn warm(&self, samples: &[usize]) {
        self.entries.warm(samples, self.bytes.min(1024));
    }

    pub(super) fn fill(&self, sample: usize, out: &mut [u8]) -> Result<(), Cause> {
        self.entries.read(sample, |entry, blobs| {
            let (needed, given) = (self.bytes, out.len());
            require!(
                needed == given,
                "it takes {needed} bytes, and the buffer has {given}"
            );
            match &self.kind {
                SampleKind::Scalar => {
                    out.copy_from_slice(&u64_at(entry, 0).to_ne_bytes());
                    Ok(())
                }
                SampleKind::Array(field) => field.convert(field.blob(entry, blobs)?, out),
                SampleKind::Image { .. } => StoredImage::find(entry, blobs)?.decode_into(out),
            }
        })
    }

    /// How the file holds each element.
    pub(super) fn stored_type(&self) -> String {
        match &self.kind {
            SampleKind::Array(field) => field.encoding.to_string().to_lowercase(),
            SampleKind::Image { any_jpeg: true } => "jpeg".to_owned(),
            _ => self.dtype.to_string(),
        }
    }
}

/// The shape that all the images have, and whether any is a JPEG.
fn survey_images(entries: &Entries) -> Result<([usize; 3], bool), Cause> {
    let (mut first, mut any_jpeg) = (None, false);
    check_blobs(entries, |sample| {
        let image = entries.read(sample, StoredImage::find)?;
        let (first, shape) = (*first.get_or_insert(image.shape), image.shape);
        require!(
            shape == first,
            "{:?}: its images differ in size: sample 0 is {first:?}, and sample {sample} is {shape:?}",
            entries.description().name
        );
        any_jpeg |= image.is_jpeg;
        Ok(image.blob)
    })?;
    Ok((first.unwrap_or([0, 0, 3]), any_jpeg))
}

/// Finds every sample's blob. If they could all be the same one, a small file could fill memory.
fn check_blobs<'a>(
    entries: &Entries,
    mut find: impl FnMut(usize) -> Result<&'a [u8], Cause>,
) -> Result<(), Cause> {
    let (room, mut used) = (entries.records.blobs().len(), 0);
    for sample in 0..entries.records.len() {
        used += find(sample)?.len();
        require!(
            used <= room,
            "{:?}: its blobs overlap, and add up to more than the file's {room} bytes of pages",
            entries.description().name
        );
    }
    Ok(())
}
