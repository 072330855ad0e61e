//! A tensor's elements as bytes, in row-major order.
//!
//! Bytes pass through a small buffer, so that a file is never in memory beside its tensors.

use std::borrow::Cow;
use std::io::{Read, Write};

use half::{bf16, f16};
/// How a file holds each element. NumPy's types are translated to these.
pub(super) use safetensors::Dtype as Encoding;

use super::Cause;
use super::error::require;
use crate::tensor::Tensor;
use crate::tensor_data::{IndexingError, TensorData, checked_size, reserve};
use crate::tensor_ops::{DType, Device, Element, with_device};

/// How many elements pass through the buffer at once.
const PIECE: usize = 1 << 14;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ByteOrder {
    Little,
    Big,
}

pub(super) fn encoding_of(dtype: DType) -> Encoding {
    match dtype {
        DType::F32 => Encoding::F32,
        DType::F64 => Encoding::F64,
        DType::I64 => Encoding::I64,
        DType::U8 => Encoding::U8,
        DType::Bool => Encoding::BOOL,
    }
}

/// The type of the tensor that [`read_tensor`] makes, if it supports `encoding`.
pub(super) fn dtype_of(encoding: Encoding) -> DType {
    match encoding {
        Encoding::F16 | Encoding::BF16 | Encoding::F32 => DType::F32,
        Encoding::F64 => DType::F64,
        Encoding::U8 => DType::U8,
        Encoding::BOOL => DType::Bool,
        _ => DType::I64,
    }
}

/// A `value` for each element of `shape`, or an error if there is no room for them.
pub(super) fn filled<T: Copy>(shape: &[usize], value: T) -> Result<Vec<T>, IndexingError> {
    let mut elements = reserve(shape)?;
    elements.resize(shape.iter().product(), value);
    Ok(elements)
}

/// `data` as a tensor on the current device, or on the CPU if that is a GPU.
pub(super) fn on_host<T: Element>(data: TensorData<T>) -> Tensor {
    with_device(Device::current().host(), || data.into())
}

/// How many bytes the elements of `shape` take, if it is a legal shape.
pub(super) fn byte_count(encoding: Encoding, shape: &[usize]) -> Result<usize, Cause> {
    let size = checked_size(shape).map_err(Cause::contents)?;
    let bits = size.checked_mul(encoding.bitsize());
    let too_large = || Cause::Contents(format!("the shape {shape:?} is too large for a file"));
    Ok(bits.ok_or_else(too_large)? / 8)
}

/// Reads a tensor. The caller has checked that `reader` holds its [`byte_count`].
pub(super) fn read_tensor(
    reader: &mut dyn Read,
    encoding: Encoding,
    order: ByteOrder,
    shape: &[usize],
) -> Result<Tensor, Cause> {
    let source = ElementReader {
        reader,
        order,
        shape,
    };
    match encoding {
        Encoding::BOOL => source.decode(|[byte]| byte != 0),
        Encoding::U8 => source.decode(u8::from_le_bytes),
        Encoding::I8 => source.decode(|bytes| i64::from(i8::from_le_bytes(bytes))),
        Encoding::I16 => source.decode(|bytes| i64::from(i16::from_le_bytes(bytes))),
        Encoding::U16 => source.decode(|bytes| i64::from(u16::from_le_bytes(bytes))),
        Encoding::I32 => source.decode(|bytes| i64::from(i32::from_le_bytes(bytes))),
        Encoding::U32 => source.decode(|bytes| i64::from(u32::from_le_bytes(bytes))),
        Encoding::I64 => source.decode(i64::from_le_bytes),
        Encoding::U64 => source.decode(i64::from_le_bytes).and_then(unwrapped),
        Encoding::F16 => source.decode(|bytes| f16::from_le_bytes(bytes).to_f32()),
        Encoding::BF16 => source.decode(|bytes| bf16::from_le_bytes(bytes).to_f32()),
        Encoding::F32 => source.decode(f32::from_le_bytes),
        Encoding::F64 => source.decode(f64::from_le_bytes),
        other => Err(Cause::Contents(format!(
            "the element type {other} is not supported"
        ))),
    }
}

/// `tensor`, whose u64s were read as i64s, unless one has wrapped round to a negative number.
fn unwrapped(tensor: Tensor) -> Result<Tensor, Cause> {
    for &value in tensor.to_data::<i64>().storage() {
        require!(
            value >= 0,
            "the u64 {} does not fit in an i64",
            value.cast_unsigned()
        );
    }
    Ok(tensor)
}

struct ElementReader<'a> {
    reader: &'a mut dyn Read,
    order: ByteOrder,
    shape: &'a [usize],
}

impl ElementReader<'_> {
    /// Reads elements of `N` bytes each. `decode` is given them in little-endian order.
    fn decode<T: Element, const N: usize>(
        self,
        decode: impl Fn([u8; N]) -> T,
    ) -> Result<Tensor, Cause> {
        let mut elements = reserve(self.shape).map_err(Cause::contents)?;
        let size: usize = self.shape.iter().product();
        let mut buffer = vec![[0; N]; size.min(PIECE)];
        while elements.len() < size {
            let piece = &mut buffer[..(size - elements.len()).min(PIECE)];
            self.reader.read_exact(piece.as_flattened_mut())?;
            if self.order == ByteOrder::Big {
                piece.iter_mut().for_each(|bytes| bytes.reverse());
            }
            elements.extend(piece.iter().map(|&bytes| decode(bytes)));
        }
        let data = TensorData::new(elements, self.shape).map_err(Cause::contents)?;
        Ok(on_host(data))
    }
}

/// Writes the elements in little-endian order.
pub(super) fn write_tensor(writer: &mut dyn Write, tensor: &Tensor) -> Result<(), Cause> {
    match tensor.dtype() {
        DType::F32 => encode(writer, tensor, f32::to_le_bytes),
        DType::F64 => encode(writer, tensor, f64::to_le_bytes),
        DType::I64 => encode(writer, tensor, i64::to_le_bytes),
        DType::U8 => encode(writer, tensor, u8::to_le_bytes),
        DType::Bool => encode(writer, tensor, |truth: bool| [u8::from(truth)]),
    }
}

fn encode<T: Element, const N: usize>(
    writer: &mut dyn Write,
    tensor: &Tensor,
    encode: impl Fn(T) -> [u8; N],
) -> Result<(), Cause> {
    let data = tensor.to_data::<T>();
    let elements = match data.as_slice() {
        Some(elements) => Cow::Borrowed(elements),
        None => Cow::Owned(data.try_to_vec().map_err(Cause::contents)?),
    };
    for piece in elements.chunks(PIECE) {
        let bytes: Vec<[u8; N]> = piece.iter().map(|&element| encode(element)).collect();
        writer.write_all(bytes.as_flattened())?;
    }
    Ok(())
}
