//! Bringing the inputs of an operation to one element type.

use super::Tensor;
use crate::module::Parameter;
use crate::tensor_data::{checked_size, shape_broadcast};
use crate::tensor_ops::DType;

/// A tensor, a reference to one or to a parameter, an f64 or an i32: whatever can stand beside `+`.
///
/// A number takes the type of the tensor that it meets. If that holds no floats, an f64 becomes f32
/// and an i32 becomes i64. Where two tensors meet, truth values give way to bytes, bytes to i64, and
/// i64 to floats. Two float types or two devices never mix.
#[derive(Clone, Debug)]
pub struct Operand(pub(super) Kind);

#[derive(Clone, Debug)]
pub(super) enum Kind {
    Tensor(Tensor),
    Number(f64),
    Whole(f64),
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

impl From<f64> for Operand {
    fn from(number: f64) -> Self {
        Self(Kind::Number(number))
    }
}

impl From<i32> for Operand {
    fn from(number: i32) -> Self {
        Self(Kind::Whole(number.into()))
    }
}

impl From<&Parameter<Tensor>> for Operand {
    fn from(parameter: &Parameter<Tensor>) -> Self {
        parameter.value().into()
    }
}

impl Operand {
    /// This operand as a tensor that can meet `other`.
    pub(super) fn beside(self, other: &Tensor) -> Tensor {
        match self.0 {
            Kind::Tensor(tensor) => tensor,
            Kind::Number(number) | Kind::Whole(number) if other.dtype().is_float() => {
                other.number(number, other.dtype())
            }
            Kind::Number(number) => other.number(number, DType::F32),
            Kind::Whole(number) => other.number(number, DType::I64),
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
