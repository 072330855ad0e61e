//! Changing a tensor's element type, device or layout, and reading its values.

use super::{Operation, Tensor};
use crate::profile;
use crate::tensor_data::TensorData;
use crate::tensor_ops::{DType, Device, Element};

impl Tensor {
    /// The elements converted to `dtype`. Gradients flow between the two float types.
    ///
    /// Floats become integers by dropping the fraction, integers wrap around into a byte, and
    /// everything but 0 is true.
    #[track_caller]
    pub fn to_dtype(&self, dtype: DType) -> Tensor {
        let _name = profile::operation("to_dtype");
        let from = self.dtype();
        if from == dtype {
            return self.clone();
        }
        let backend = self.backend_for("convert", self.shape(), dtype);
        Operation::new("to_dtype", self.sibling(backend.copy(&self.array, dtype)))
            .rule(self, move |grad| grad.to_dtype(from))
            .finish()
    }

    /// This tensor on `device`. Gradients flow back to where it was.
    #[track_caller]
    pub fn to_device(&self, device: Device) -> Tensor {
        let from = self.device;
        if from == device {
            return self.clone();
        }
        Operation::new("to_device", Tensor::on(device, self.array.clone()))
            .rule(self, move |grad| grad.to_device(from))
            .finish()
    }

    /// Whether the elements lie side by side in storage, in row-major order.
    pub fn is_contiguous(&self) -> bool {
        self.array.layout().is_contiguous()
    }

    /// This tensor if it [is contiguous](Self::is_contiguous), and otherwise a copy that is.
    #[track_caller]
    pub fn contiguous(&self) -> Tensor {
        let _name = profile::operation("contiguous");
        if self.is_contiguous() {
            return self.clone();
        }
        let backend = self.backend_for("copy", self.shape(), self.dtype());
        let copy = backend.copy(&self.array, self.dtype());
        Operation::new("contiguous", self.sibling(copy))
            .rule(self, Tensor::clone)
            .finish()
    }

    /// The elements as an array of `T`, converted as by [`to_dtype`](Self::to_dtype).
    ///
    /// If they are already of that type, and not on a GPU, it shares their storage and layout.
    #[track_caller]
    pub fn to_data<T: Element>(&self) -> TensorData<T> {
        let here = self.detach().to_device(self.device.host());
        here.to_dtype(T::DTYPE).array.typed().clone()
    }

    /// The elements in row-major order, converted to `T` as by [`to_dtype`](Self::to_dtype).
    #[track_caller]
    pub fn to_vec<T: Element>(&self) -> Vec<T> {
        self.detach().contiguous().to_data().to_vec()
    }

    /// The one element of a tensor that has only one.
    #[track_caller]
    pub fn item(&self) -> f64 {
        let (shape, size) = (self.shape(), self.size());
        assert!(
            size == 1,
            "cannot take the item of {shape:?}: it has {size} elements, not 1"
        );
        self.to_vec()[0]
    }

    /// This tensor, with integers and truth values converted to f32.
    #[track_caller]
    pub(super) fn floats(&self) -> Tensor {
        self.to_dtype(if self.dtype().is_float() {
            self.dtype()
        } else {
            DType::F32
        })
    }

    /// This tensor in a type that kernels do arithmetic on: bytes and truth values become i64.
    #[track_caller]
    pub(super) fn numbers(&self) -> Tensor {
        self.to_dtype(if self.dtype().is_float() {
            self.dtype()
        } else {
            DType::I64
        })
    }
}
