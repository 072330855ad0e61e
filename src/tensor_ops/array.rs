//! An array whose element type is known only at run time.

use super::{DType, Device, Element};
use crate::tensor_data::{IndexingError, Layout, TensorData};

/// A [`TensorData`] of any [`Element`] type, or the same on a GPU.
#[derive(Clone)]
pub enum Array {
    F32(TensorData<f32>),
    F64(TensorData<f64>),
    I64(TensorData<i64>),
    U8(TensorData<u8>),
    Bool(TensorData<bool>),
    #[cfg(feature = "gpu")]
    Gpu(super::gpu::GpuArray),
}

/// Evaluates `$body` with `$data` bound to the typed contents of an [`Array`].
///
/// The body is compiled once for each type. A list of variants limits which are expected.
macro_rules! with_data {
    ($array:expr, $data:ident => $body:expr) => {
        $crate::tensor_ops::with_data!($array, [F32, F64, I64, U8, Bool] $data => $body)
    };
    ($array:expr, [$($variant:ident),*] $data:ident => $body:expr) => {
        match $array {
            $($crate::tensor_ops::Array::$variant($data) => $body,)*
            #[allow(unreachable_patterns)]
            other => unreachable!("this kernel does not take {}", other.dtype()),
        }
    };
}
pub(crate) use with_data;

impl Array {
    pub fn dtype(&self) -> DType {
        fn of<T: Element>(_: &TensorData<T>) -> DType {
            T::DTYPE
        }
        #[cfg(feature = "gpu")]
        if let Self::Gpu(array) = self {
            return array.dtype;
        }
        with_data!(self, data => of(data))
    }

    #[inline]
    pub fn layout(&self) -> &Layout {
        #[cfg(feature = "gpu")]
        if let Self::Gpu(array) = self {
            return &array.layout;
        }
        with_data!(self, data => data.layout())
    }

    pub fn shape(&self) -> &[usize] {
        self.layout().shape()
    }

    /// The same storage under `layout`, which is a view of this array's own.
    pub fn viewed(&self, layout: Layout) -> Self {
        #[cfg(feature = "gpu")]
        if let Self::Gpu(array) = self {
            return Self::Gpu(array.viewed(layout));
        }
        with_data!(self, data => data.viewed(layout).expect("a view reaches no further").into())
    }

    pub fn permute(&self, order: &[usize]) -> Result<Self, IndexingError> {
        #[cfg(feature = "gpu")]
        if let Self::Gpu(array) = self {
            return array.permute(order).map(Self::Gpu);
        }
        with_data!(self, data => data.permute(order).map(Self::from))
    }

    /// This array where `device` can work on it, which may take a copy to or from the GPU.
    #[track_caller]
    pub fn moved_to(self, device: Device) -> Self {
        match (self, device) {
            #[cfg(feature = "gpu")]
            (Self::Gpu(array), Device::Naive | Device::Cpu) => array.download(),
            #[cfg(feature = "gpu")]
            (array, Device::Gpu) if !matches!(array, Self::Gpu(_)) => {
                Self::Gpu(super::gpu::GpuArray::upload(&array))
            }
            (array, _) => array,
        }
    }

    /// The contents, which the caller knows to be of type `T`.
    pub fn typed<T: Element>(&self) -> &TensorData<T> {
        T::unwrap(self)
    }
}

impl<T: Element> From<TensorData<T>> for Array {
    fn from(data: TensorData<T>) -> Self {
        // An empty array may have any strides and offset, and a kernel's sums of them could overflow.
        if data.size() == 0 {
            return T::wrap(TensorData::new(Vec::new(), data.shape()).expect("it holds nothing"));
        }
        T::wrap(data)
    }
}
