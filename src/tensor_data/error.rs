//! What can be wrong with a shape, a stride or an index.

use super::MAX_DIMS;

/// A shape, strides or an index that do not fit together.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what the fields are")]
pub enum IndexingError {
    /// A shape has more than [`MAX_DIMS`] axes.
    #[error("a shape has {dims} axes, and the limit is {MAX_DIMS}")]
    TooManyDims { dims: usize },

    /// A shape's sizes multiply to more than memory can address.
    #[error("shape {shape:?} has too many elements to address")]
    TooLarge { shape: Vec<usize> },

    /// A copy would need more memory than the system will give.
    #[error("there is not enough memory for an array of shape {shape:?}")]
    OutOfMemory { shape: Vec<usize> },

    /// A shape needs more or fewer elements than there are.
    #[error("shape {shape:?} does not hold exactly {elements} elements")]
    WrongSize { shape: Vec<usize>, elements: usize },

    /// There is not one stride for each axis.
    #[error("shape {shape:?} needs one stride for each axis, not {strides:?}")]
    WrongStrides {
        shape: Vec<usize>,
        strides: Vec<usize>,
    },

    /// Some index would point past the end of the storage.
    #[error(
        "shape {shape:?} with strides {strides:?} and offset {offset} \
         reaches past a storage of {elements} elements"
    )]
    PastStorage {
        shape: Vec<usize>,
        strides: Vec<usize>,
        offset: usize,
        elements: usize,
    },

    /// An index has the wrong number of axes, or is too large on one.
    #[error("index {index:?} is not inside shape {shape:?}")]
    OutOfBounds {
        index: Vec<usize>,
        shape: Vec<usize>,
    },

    /// An axis does not exist.
    #[error("shape {shape:?} has no axis {axis}")]
    NoSuchAxis { axis: usize, shape: Vec<usize> },

    /// An order of axes skips or repeats one.
    #[error("order {order:?} does not name each of {dims} axes once")]
    NotAPermutation { order: Vec<usize>, dims: usize },

    /// Two shapes have no common shape to stretch to.
    #[error("shapes {left:?} and {right:?} do not broadcast")]
    CannotBroadcast { left: Vec<usize>, right: Vec<usize> },

    /// A shape cannot be stretched to another.
    #[error("shape {shape:?} does not expand to {target:?}")]
    CannotExpand {
        shape: Vec<usize>,
        target: Vec<usize>,
    },

    /// A slice or window does not lie inside its axis.
    #[error("range {start}..{end} is not inside an axis of size {size}")]
    BadRange {
        start: usize,
        end: usize,
        size: usize,
    },

    /// A step of 0 would never advance.
    #[error("a step must be at least 1")]
    ZeroStep,
}
