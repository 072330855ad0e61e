//! A field of arrays that all have one shape and type.

use half::f16;

use super::header::{MAX_PAGE_SIZE, u64_at};
use super::{Allocator, Blobs, Field, Slot};
use crate::store::Cause;
use crate::store::elements::{
    ByteOrder, Encoding, byte_count, dtype_of, encoding_of, read_tensor, write_tensor,
};
use crate::store::error::require;
use crate::store::npy_header::{parse_type, type_code};
use crate::tensor::Tensor;
use crate::tensor_ops::DType;

/// The arguments are this many sizes, padded with zeros, the length of a type's text, and the text.
const AXES: usize = 32;

/// FFCV cannot read a shape of no axes. We write `[1]`, and this after the text, where it does not
/// look.
const NO_AXES: &[u8] = b"no axes";

/// A tensor of a fixed shape and type: FFCV's `NDArrayField` or `TorchTensorField`.
///
/// In reading, f16 widens to f32, and every integer type but u8 becomes i64.
#[derive(Clone, Debug)]
pub struct ArrayField {
    shape: Vec<usize>,
    pub(super) encoding: Encoding,
    order: ByteOrder,
}

impl ArrayField {
    /// A field in which each sample has this type and shape. No size may be 0.
    pub fn new(dtype: DType, shape: impl Into<Vec<usize>>) -> Self {
        Self {
            shape: shape.into(),
            encoding: encoding_of(dtype),
            order: ByteOrder::Little,
        }
    }

    /// The shape of one sample.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The type that its elements have once they are read.
    pub fn dtype(&self) -> DType {
        dtype_of(self.encoding)
    }

    pub(super) fn blob<'a>(&self, entry: &[u8], blobs: &Blobs<'a>) -> Result<&'a [u8], Cause> {
        let size = byte_count(self.encoding, &self.shape)?;
        blobs.get(u64_at(entry, 0), size as u64)
    }

    /// Turns a blob into native-endian elements of [`dtype`](Self::dtype), which fill `out`.
    pub(super) fn convert(&self, blob: &[u8], out: &mut [u8]) -> Result<(), Cause> {
        let integer = i64::to_ne_bytes;
        match self.encoding {
            Encoding::U8 => out.copy_from_slice(blob),
            Encoding::BOOL => self.map(blob, out, |[byte]| [u8::from(byte != 0)]),
            Encoding::I8 => self.map(blob, out, |x| integer(i8::from_le_bytes(x).into())),
            Encoding::I16 => self.map(blob, out, |x| integer(i16::from_le_bytes(x).into())),
            Encoding::U16 => self.map(blob, out, |x| integer(u16::from_le_bytes(x).into())),
            Encoding::I32 => self.map(blob, out, |x| integer(i32::from_le_bytes(x).into())),
            Encoding::U32 => self.map(blob, out, |x| integer(u32::from_le_bytes(x).into())),
            Encoding::F16 => self.map(blob, out, |x| f16::from_le_bytes(x).to_f32().to_ne_bytes()),
            Encoding::F32 => self.map(blob, out, |x| u32::from_le_bytes(x).to_ne_bytes()),
            // The rest have eight bytes, and keep their bits.
            _ => self.map(blob, out, |x| u64::from_le_bytes(x).to_ne_bytes()),
        }
        if self.encoding == Encoding::U64 {
            for value in out.as_chunks().0.iter().map(|&x| u64::from_ne_bytes(x)) {
                let fits = i64::try_from(value).is_ok();
                require!(fits, "the u64 {value} does not fit in an i64");
            }
        }
        Ok(())
    }

    /// `convert` is given each element in little-endian order.
    fn map<const N: usize, const M: usize>(
        &self,
        blob: &[u8],
        out: &mut [u8],
        convert: impl Fn([u8; N]) -> [u8; M],
    ) {
        for (&(mut element), out) in blob.as_chunks::<N>().0.iter().zip(out.as_chunks_mut().0) {
            if self.order == ByteOrder::Big {
                element.reverse();
            }
            *out = convert(element);
        }
    }
}

impl Field for ArrayField {
    type Value = Tensor;
    const SLOT: Slot = Slot::new(8, 8);
    const TYPE_ID: u8 = 4;

    fn arguments(&self) -> Vec<u8> {
        let (shape, note): (&[usize], &[u8]) = match self.shape.is_empty() {
            true => (&[1], NO_AXES),
            false => (&self.shape, &[]),
        };
        let text = format!(r#"[["", "{}"]]"#, type_code(self.encoding));
        let sizes = (0..AXES).map(|axis| shape.get(axis).copied().unwrap_or(0));
        let numbers = sizes.chain([text.len()]).map(|number| number as u64);
        let numbers = Vec::from_iter(numbers.flat_map(u64::to_le_bytes));
        [&numbers, text.as_bytes(), note].concat()
    }

    fn from_arguments(arguments: &[u8]) -> Result<Self, Cause> {
        let invalid = || Cause::contents("its element type is structured, or is damaged");
        let (numbers, rest) = (arguments.split_at_checked(8 * (AXES + 1))).ok_or_else(invalid)?;
        let number = |index| usize::try_from(u64_at(numbers, 8 * index)).unwrap_or(usize::MAX);
        let (text, note) = rest.split_at_checked(number(AXES)).ok_or_else(invalid)?;
        let [(_, code)]: [(String, String); 1] =
            serde_json::from_slice(text).map_err(|_| invalid())?;
        let (order, encoding) = parse_type(&code)?;
        let mut shape = Vec::from_iter((0..AXES).map(number));
        while shape.last() == Some(&0) {
            shape.pop();
        }
        if shape == [1] && note.starts_with(NO_AXES) {
            shape.clear();
        }
        byte_count(encoding, &shape)?;
        Ok(Self {
            shape,
            encoding,
            order,
        })
    }

    fn encode(
        &self,
        value: &Tensor,
        entry: &mut [u8],
        allocator: &mut Allocator,
    ) -> Result<(), Cause> {
        let (dtype, shape) = (value.dtype(), value.shape());
        require!(
            encoding_of(dtype) == self.encoding && shape == self.shape,
            "the field holds {} {:?}, and was given {dtype} {shape:?}",
            self.encoding.to_string().to_lowercase(),
            self.shape
        );
        // A last size of 0 could not be told from the padding.
        require!(!shape.contains(&0), "the shape {shape:?} is empty");
        let size = byte_count(self.encoding, shape)?;
        require!(size <= MAX_PAGE_SIZE, "its {size} bytes fit in no page");
        let mut blob = Vec::with_capacity(size);
        write_tensor(&mut blob, value)?;
        entry.copy_from_slice(&allocator.store(&blob).to_le_bytes());
        Ok(())
    }

    fn decode(&self, entry: &[u8], blobs: &Blobs) -> Result<Tensor, Cause> {
        let mut blob = self.blob(entry, blobs)?;
        read_tensor(&mut blob, self.encoding, self.order, &self.shape)
    }
}
