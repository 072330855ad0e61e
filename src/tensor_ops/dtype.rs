//! The element types, as values at run time and as Rust types.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Array;
use crate::tensor_data::TensorData;

/// The type of a tensor's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum DType {
    /// 32-bit floats, the default.
    F32,
    /// 64-bit floats.
    F64,
    /// 64-bit integers, for indices and labels.
    I64,
    /// Bytes, for pixels.
    U8,
    /// Truth values, for masks.
    Bool,
}

impl DType {
    /// Whether this is a floating-point type. Only those have gradients.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// How many bytes one element takes in main memory.
    pub fn bytes(self) -> usize {
        match self {
            Self::F64 | Self::I64 => 8,
            Self::F32 => 4,
            Self::U8 | Self::Bool => 1,
        }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// Evaluates `$body` with `$type` standing for the Rust type of `$dtype`. It is compiled for each.
macro_rules! with_type {
    ($dtype:expr, $type:ident => $body:expr) => {
        $crate::tensor_ops::with_type!(
            $dtype, $type => $body, F32 f32, F64 f64, I64 i64, U8 u8, Bool bool
        )
    };
    ($dtype:expr, $type:ident => $body:expr, $($variant:ident $rust:ty),*) => {
        match $dtype {
            $($crate::tensor_ops::DType::$variant => {
                type $type = $rust;
                $body
            })*
        }
    };
}
pub(crate) use with_type;

/// A Rust type that a tensor can hold: `f32`, `f64`, `i64`, `u8` or `bool`.
pub trait Element:
    Stored + Copy + Default + PartialOrd + fmt::Debug + Send + Sync + 'static
{
    /// The same type as a run-time value.
    const DTYPE: DType;
}

/// What the library needs of an [`Element`]. Other crates cannot name it, so they can add no more.
pub trait Stored: Sized {
    fn from_float(value: f64) -> Self;
    fn from_integer(value: i64) -> Self;
    fn cast<U: Element>(self) -> U;
    fn wrap(data: TensorData<Self>) -> Array;
    fn unwrap(array: &Array) -> &TensorData<Self>;
}

macro_rules! element {
    ($type:ty, $variant:ident, $from_float:expr, $from_integer:expr, $cast:expr) => {
        impl Element for $type {
            const DTYPE: DType = DType::$variant;
        }

        impl Stored for $type {
            #[inline]
            fn from_float(value: f64) -> Self {
                $from_float(value)
            }
            #[inline]
            fn from_integer(value: i64) -> Self {
                $from_integer(value)
            }
            #[inline]
            fn cast<U: Element>(self) -> U {
                $cast(self.into())
            }
            fn wrap(data: TensorData<Self>) -> Array {
                Array::$variant(data)
            }
            fn unwrap(array: &Array) -> &TensorData<Self> {
                match array {
                    Array::$variant(data) => data,
                    _ => unreachable!("a kernel was given {} for {}", array.dtype(), Self::DTYPE),
                }
            }
        }
    };
}

element!(f32, F32, |x| x as f32, |n| n as f32, U::from_float);
element!(f64, F64, |x| x, |n| n as f64, U::from_float);
element!(i64, I64, |x| x as i64, |n| n, U::from_integer);
element!(u8, U8, |x| x as i64 as u8, |n| n as u8, U::from_integer);
element!(bool, Bool, |x| x != 0.0, |n| n != 0, U::from_integer);
