//! Tensors: arrays that run on a device and remember how they were computed.
//!
//! Each operation here checks its arguments, asks a kernel for the value, and gives an
//! [`Operation`] one rule for each input. The rules are written with tensor operations, so they can
//! be differentiated in turn.
//!
//! ```
//! use matchstick::prelude::*;
//!
//! let x = Tensor::new([[1., 2.], [3., 4.]]).requires_grad();
//! let grads = x.matmul(&x).sum_all().backward();
//! assert_eq!(grads[&x].to_vec::<f32>(), [7., 11., 9., 13.]);
//! ```

mod activations;
mod arguments;
mod arithmetic;
mod backward;
mod check;
mod compare;
mod construct;
mod convert;
mod elementwise;
mod graph;
mod indexing;
mod join;
mod matmul;
mod operand;
mod reductions;
mod signs;
mod unbroadcast;
mod views;

use std::fmt;
use std::sync::Arc;

pub use arguments::{Axes, Int, Ints, KeepDim, keepdim};
pub use backward::{GradientKey, Gradients};
pub use check::{GradCheckError, grad_check};
pub use construct::Nested;
pub use graph::{Operation, no_grad};
pub use operand::Operand;
pub use unbroadcast::unbroadcast;

use crate::tensor_data::IndexingError;
use crate::tensor_ops::{Array, Backend, DType, Device, with_data};

/// An array of any rank, with an element type, a device, and perhaps a history.
///
/// A tensor never changes, and a clone shares its storage and its history. Operations follow
/// PyTorch: they broadcast, and a negative axis counts from the end.
///
/// # Panics
///
/// A wrong shape, axis, element type or device is a bug in the caller. Every operation panics on
/// one, with a message that names the operation and what did not fit.
#[derive(Clone)]
pub struct Tensor {
    array: Array,
    device: Device,
    node: Option<Arc<graph::Node>>,
}

impl Tensor {
    /// The size of each axis.
    pub fn shape(&self) -> &[usize] {
        self.array.shape()
    }

    /// How far in storage one step along each axis goes.
    pub fn strides(&self) -> &[usize] {
        with_data!(&self.array, data => data.strides())
    }

    /// The number of axes.
    pub fn dims(&self) -> usize {
        self.shape().len()
    }

    /// The number of elements.
    pub fn size(&self) -> usize {
        self.shape().iter().product()
    }

    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        self.array.dtype()
    }

    /// Where this tensor's operations run.
    pub fn device(&self) -> Device {
        self.device
    }

    fn backend(&self) -> &'static dyn Backend {
        self.device.backend()
    }

    /// `array` as a tensor on this one's device, with no history.
    fn sibling(&self, array: Array) -> Tensor {
        Tensor {
            array,
            device: self.device,
            node: None,
        }
    }
}

/// The value of `result`, or a panic that says which action failed and why.
#[track_caller]
fn or_panic<T>(result: Result<T, IndexingError>, action: fmt::Arguments) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("cannot {action}: {error}"),
    }
}

/// Prints the elements as nested rows, shortened when there are many.
impl fmt::Display for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        with_data!(&self.array, data => fmt::Display::fmt(data, f))
    }
}

/// Prints the element type, shape and device, and then the elements.
impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (dtype, shape, device) = (self.dtype(), self.shape(), self.device);
        let tracked = if self.is_tracked() { ", tracked" } else { "" };
        let gap = if self.dims() > 1 { '\n' } else { ' ' };
        write!(f, "Tensor({dtype}, {shape:?}, {device}{tracked}){gap}")?;
        fmt::Display::fmt(self, f)
    }
}
