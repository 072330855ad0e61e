//! An array whose element type is known only at run time.

use super::{DType, Device, Element};
use crate::tensor_data::TensorData;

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

/// Like [`with_data`], for a body that needs no elements, and so serves an array on any device.
///
/// `$view` turns another view of `$data` back into an [`Array`].
macro_rules! with_layout {
    ($array:expr, $data:ident $(, $view:ident)? => $body:expr) => {
        match $array {
            #[cfg(feature = "gpu")]
            $crate::tensor_ops::Array::Gpu(array) => {
                let $data = &array.layout;
                $(let $view = |layout| $crate::tensor_ops::Array::Gpu(array.viewed(layout));)?
                $body
            }
            array => $crate::tensor_ops::with_data!(array, $data => {
                $(let $view = $crate::tensor_ops::Array::from;)?
                $body
            }),
        }
    };
}
pub(crate) use with_layout;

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

    pub fn shape(&self) -> &[usize] {
        with_layout!(self, data => data.shape())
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
