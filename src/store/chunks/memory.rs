//! Tensors in memory, as sources and as results.

use std::ops::Range;

use bytemuck::{Pod, cast_slice_mut};

use super::region::{cut, paste};
use super::{
    Caches, ChunkError, ChunkReader, ChunkSource, Partition, PartitionOptions, partition_advice,
};
use crate::store::elements::{filled, on_host};
use crate::tensor::Tensor;
use crate::tensor_data::TensorData;
use crate::tensor_ops::{DType, Element};

/// A tensor of any layout is read where it lies. Move one off a GPU first, or each reader copies it.
impl ChunkSource for Tensor {
    fn shape(&self) -> &[usize] {
        self.shape()
    }

    fn dtype(&self) -> DType {
        self.dtype()
    }

    fn chunk_shape(&self) -> Vec<usize> {
        partition(self).chunk_shape
    }

    fn block_shape(&self) -> Vec<usize> {
        partition(self).block_shape
    }

    fn reader_bytes(&self) -> usize {
        if !self.device().is_gpu() {
            return 0;
        }
        self.size().saturating_mul(self.dtype().bytes())
    }

    fn reader(&self) -> Result<Box<dyn ChunkReader + '_>, ChunkError> {
        Ok(match self.dtype() {
            DType::F32 => reader::<f32, f32>(self),
            DType::F64 => reader::<f64, f64>(self),
            DType::I64 => reader::<i64, i64>(self),
            DType::U8 => reader::<u8, u8>(self),
            DType::Bool => reader::<bool, u8>(self),
        })
    }
}

/// The same on every machine, since it decides the order of a sum.
fn partition(tensor: &Tensor) -> Partition {
    let options = PartitionOptions {
        caches: Some(Caches::TYPICAL),
        ..PartitionOptions::default()
    };
    partition_advice(tensor.shape(), tensor.dtype().bytes(), &options)
        .expect("the shape is legal, and there are no bounds")
}

/// Reads a tensor of `T` as the bytes of `U`.
fn reader<T: Element, U: Pod + From<T>>(tensor: &Tensor) -> Box<dyn ChunkReader> {
    let data = tensor.to_data::<T>();
    Box::new(move |region: &[Range<usize>], bytes: &mut [u8]| {
        let array = &data.storage()[data.offset()..];
        cut(
            array,
            data.strides(),
            region,
            cast_slice_mut(bytes),
            U::from,
        );
        Ok(())
    })
}

/// A view of `region`, with no history.
pub(crate) fn view_of(tensor: &Tensor, region: &[Range<usize>]) -> Tensor {
    let narrow = |part: Tensor, (axis, range): (usize, &Range<usize>)| {
        part.narrow(axis, range.start, range.len())
    };
    region.iter().enumerate().fold(tensor.detach(), narrow)
}

/// The same elements in storage of their own, since a view would keep all of its source alive.
pub(crate) fn copied(view: &Tensor) -> Tensor {
    match view.dims() {
        0 => Tensor::stack(&[view], 0).select(0, 0),
        _ => Tensor::cat(&[view], 0),
    }
}

/// A tensor that is being filled in, a region at a time.
pub(super) struct PartialTensor<T> {
    elements: Vec<T>,
    shape: Vec<usize>,
}

impl<T: Element> PartialTensor<T> {
    pub fn new(shape: &[usize], background: T) -> Result<Self, ChunkError> {
        let (elements, shape) = (filled(shape, background)?, shape.to_vec());
        Ok(Self { elements, shape })
    }

    pub fn paste<U: Copy>(
        &mut self,
        region: &[Range<usize>],
        values: &[U],
        convert: impl Fn(U) -> T,
    ) {
        paste(&mut self.elements, &self.shape, region, values, convert);
    }

    /// The tensor, on the device that a loaded file's would be on.
    pub fn into_tensor(self) -> Result<Tensor, ChunkError> {
        let data = TensorData::new(self.elements, self.shape)?;
        Ok(on_host(data))
    }
}
