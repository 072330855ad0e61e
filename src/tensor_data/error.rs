//! What can be wrong with a shape, a stride or an index.

use std::fmt;

use super::MAX_DIMS;

/// A shape, strides or an index that do not fit together.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what the fields are")]
pub enum IndexingError {
    /// A shape has more than [`MAX_DIMS`] axes.
    TooManyDims { dims: usize },

    /// A shape's sizes multiply to more than memory can address.
    TooLarge { shape: Vec<usize> },

    /// A copy would need more memory than the system will give.
    OutOfMemory { shape: Vec<usize> },

    /// A shape needs more or fewer elements than there are.
    WrongSize { shape: Vec<usize>, elements: usize },

    /// There is not one stride for each axis.
    WrongStrides {
        shape: Vec<usize>,
        strides: Vec<usize>,
    },

    /// Some index would point past the end of the storage.
    PastStorage {
        shape: Vec<usize>,
        strides: Vec<usize>,
        offset: usize,
        elements: usize,
    },

    /// An index has the wrong number of axes, or is too large on one.
    OutOfBounds {
        index: Vec<usize>,
        shape: Vec<usize>,
    },

    /// An axis does not exist.
    NoSuchAxis { axis: usize, shape: Vec<usize> },

    /// An order of axes skips or repeats one.
    NotAPermutation { order: Vec<usize>, dims: usize },

    /// Two shapes have no common shape to stretch to.
    CannotBroadcast { left: Vec<usize>, right: Vec<usize> },

    /// A shape cannot be stretched to another.
    CannotExpand {
        shape: Vec<usize>,
        target: Vec<usize>,
    },

    /// A slice or window does not lie inside its axis.
    BadRange {
        start: usize,
        end: usize,
        size: usize,
    },

    /// A step of 0 would never advance.
    ZeroStep,
}

// A derive macro would add a parser and its crates to a student's first build.
impl fmt::Display for IndexingError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooManyDims { dims } => {
                write!(f, "a shape has {dims} axes, and the limit is {MAX_DIMS}")
            }
            Self::TooLarge { shape } => {
                write!(f, "shape {shape:?} has too many elements to address")
            }
            Self::OutOfMemory { shape } => write!(
                f,
                "there is not enough memory for an array of shape {shape:?}"
            ),
            Self::WrongSize { shape, elements } => write!(
                f,
                "shape {shape:?} does not hold exactly {elements} elements"
            ),
            Self::WrongStrides { shape, strides } => write!(
                f,
                "shape {shape:?} needs one stride for each axis, not {strides:?}"
            ),
            Self::PastStorage {
                shape,
                strides,
                offset,
                elements,
            } => write!(
                f,
                "shape {shape:?} with strides {strides:?} and offset {offset} \
         reaches past a storage of {elements} elements"
            ),
            Self::OutOfBounds { index, shape } => {
                write!(f, "index {index:?} is not inside shape {shape:?}")
            }
            Self::NoSuchAxis { axis, shape } => write!(f, "shape {shape:?} has no axis {axis}"),
            Self::NotAPermutation { order, dims } => {
                write!(f, "order {order:?} does not name each of {dims} axes once")
            }
            Self::CannotBroadcast { left, right } => {
                write!(f, "shapes {left:?} and {right:?} do not broadcast")
            }
            Self::CannotExpand { shape, target } => {
                write!(f, "shape {shape:?} does not expand to {target:?}")
            }
            Self::BadRange { start, end, size } => write!(
                f,
                "range {start}..{end} is not inside an axis of size {size}"
            ),
            Self::ZeroStep => write!(f, "a step must be at least 1"),
        }
    }
}

impl std::error::Error for IndexingError {}
