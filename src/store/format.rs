//! What every format of arrays can do, so that a caller need not know which it has.

use std::ops::Range;

use super::Cause;
use crate::tensor::Tensor;

/// What a file says of one of its arrays.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ArrayInfo {
    /// Its name. A file of one unnamed array calls it `array`.
    pub name: String,
    /// Its shape as a tensor, so a complex array's ends in 2.
    pub shape: Vec<usize>,
    /// Each element's type in the file, such as `f32`, `u16`, `complex f64` or `jpeg`.
    pub stored_type: String,
    /// Why it cannot be read as a tensor, if it cannot, as with text or a field of bytes.
    pub unreadable: Option<String>,
}

/// An open file of arrays.
pub(super) trait Format {
    /// Lists the arrays, without reading their elements.
    fn arrays(&self) -> Result<Vec<ArrayInfo>, Cause>;

    /// Reads part of a listed array. The caller has checked that `region` has a range for each
    /// axis, within it.
    fn read_region(&self, name: &str, region: &[Range<usize>]) -> Result<Tensor, Cause>;
}
