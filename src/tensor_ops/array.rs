//! An array whose element type is known only at run time.

use super::{DType, Element};
use crate::tensor_data::TensorData;

/// A [`TensorData`] of any [`Element`] type.
#[derive(Clone)]
pub enum Array {
    F32(TensorData<f32>),
    F64(TensorData<f64>),
    I64(TensorData<i64>),
    U8(TensorData<u8>),
    Bool(TensorData<bool>),
}

/// Evaluates `$body` with `$data` bound to the typed contents of an [`Array`].
///
/// The body is compiled once for each type. A list of variants limits which are expected.
macro_rules! with_data {
    ($array:expr, $data:ident => $body:expr) => {
        with_data!($array, [F32, F64, I64, U8, Bool] $data => $body)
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
        with_data!(self, data => of(data))
    }

    pub fn shape(&self) -> &[usize] {
        with_data!(self, data => data.shape())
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
