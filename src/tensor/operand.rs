//! Bringing the inputs of an operation to one element type.

use super::Tensor;
use crate::module::Parameter;
use crate::tensor_data::{TensorData, checked_size, shape_broadcast};
use crate::tensor_ops::DType;

/// A tensor, a reference to one or to a parameter, or any number: whatever can follow `+`.
///
/// A number takes the type of the tensor that it meets. If that holds no floats, a float becomes f32
/// and an integer becomes i64. Where two tensors meet, truth values give way to bytes, bytes to i64,
/// and i64 to floats. Two float types or two devices never mix.
#[derive(Clone, Debug)]
pub struct Operand(pub(super) Kind);

#[derive(Clone, Debug)]
pub(super) enum Kind {
    Tensor(Tensor),
    Number(f64),
    Whole(i128),
}

impl From<Tensor> for Operand {
    fn from(tensor: Tensor) -> Self {
        Self(Kind::Tensor(tensor))
    }
}

impl From<&Tensor> for Operand {
    fn from(tensor: &Tensor) -> Self {
        tensor.clone().into()
    }
}

/// One of Rust's numbers. With one `From` for them all, a compile error lists few types.
pub trait Number {
    fn operand(self) -> Operand;
}

impl<N: Number> From<N> for Operand {
    fn from(number: N) -> Self {
        number.operand()
    }
}

macro_rules! numbers {
    ($kind:ident: $($type:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl Number for $type {
            fn operand(self) -> Operand {
                Operand(Kind::$kind(self as _))
            }
        }
    )*};
}

numbers!(Number: f32, f64);
numbers!(Whole: i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);

impl From<&Parameter<Tensor>> for Operand {
    fn from(parameter: &Parameter<Tensor>) -> Self {
        parameter.value().into()
    }
}

impl Operand {
    /// This operand as a tensor that can meet `other`.
    #[track_caller]
    pub(super) fn beside(self, other: &Tensor) -> Tensor {
        match self.0 {
            Kind::Tensor(tensor) => tensor,
            _ if other.dtype().is_float() => self.converted(other.dtype(), other),
            Kind::Number(_) => self.converted(DType::F32, other),
            Kind::Whole(_) => self.converted(DType::I64, other),
        }
    }

    /// This operand as a tensor of `dtype`. A number goes on the device of `other`.
    #[track_caller]
    pub(super) fn converted(self, dtype: DType, other: &Tensor) -> Tensor {
        match self.0 {
            Kind::Tensor(tensor) => tensor.to_dtype(dtype),
            Kind::Number(number) => other.number(number, dtype),
            Kind::Whole(number) if dtype.is_float() => other.number(number as f64, dtype),
            Kind::Whole(number) => {
                let Ok(exact) = i64::try_from(number) else {
                    panic!(
                        "cannot use {number} with a tensor of {dtype}: it does not fit in an i64"
                    );
                };
                let data = TensorData::new(vec![exact], []).expect("rank 0 holds one element");
                Tensor::on(other.device, data.into()).to_dtype(dtype)
            }
        }
    }

    /// The number that this is, perhaps rounded, unless it is a tensor.
    pub(super) fn number(&self) -> Option<f64> {
        match self.0 {
            Kind::Tensor(_) => None,
            Kind::Number(number) => Some(number),
            Kind::Whole(number) => Some(number as f64),
        }
    }
}

/// Panics unless the two tensors are on one device.
#[track_caller]
pub(super) fn check_devices(action: &str, left: &Tensor, right: &Tensor) {
    let (here, there) = (left.device, right.device);
    assert!(
        here == there,
        "cannot {action} tensors on {here} and {there}: move one with `to_device`"
    );
}

/// The type in which tensors of these two types meet.
#[track_caller]
pub(super) fn common_dtype(action: &str, left: DType, right: DType) -> DType {
    assert!(
        left == right || !left.is_float() || !right.is_float(),
        "cannot {action} tensors of {left} and {right}: convert one with `to_dtype`"
    );
    let mut widest_first = [DType::F64, DType::F32, DType::I64, DType::U8].into_iter();
    widest_first
        .find(|&dtype| dtype == left || dtype == right)
        .unwrap_or(DType::Bool)
}

/// Both tensors in their common type.
#[track_caller]
pub(super) fn promote(action: &str, left: &Tensor, right: &Tensor) -> (Tensor, Tensor) {
    check_devices(action, left, right);
    let dtype = common_dtype(action, left.dtype(), right.dtype());
    (left.to_dtype(dtype), right.to_dtype(dtype))
}

/// All the tensors in their common type, or as f32 if that is not a float.
#[track_caller]
pub(super) fn promote_all<const N: usize>(action: &str, tensors: [&Tensor; N]) -> [Tensor; N] {
    let mut dtype = tensors[0].dtype();
    for tensor in tensors {
        check_devices(action, tensors[0], tensor);
        dtype = common_dtype(action, dtype, tensor.dtype());
    }
    tensors.map(|tensor| tensor.to_dtype(dtype).floats())
}

/// The shape to which both stretch.
#[track_caller]
pub(super) fn common_shape(action: &str, left: &[usize], right: &[usize]) -> Vec<usize> {
    let Ok(shape) = shape_broadcast(left, right) else {
        panic!("cannot {action} {left:?} and {right:?}: the shapes do not broadcast");
    };
    super::or_panic(
        checked_size(&shape),
        format_args!("{action} {left:?} and {right:?}"),
    );
    shape
}
