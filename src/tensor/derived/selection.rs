//! Picking elements by their values. The size of a result depends on them, so a GPU is waited for.

use crate::profile;
use crate::tensor::Tensor;
use crate::tensor::operand::{check_devices, common_shape};
use crate::tensor_data::strides_from_shape;
use crate::tensor_ops::DType;

impl Tensor {
    /// The index of each element that is not 0, in row-major order, as i64 `[count, axes]`.
    #[track_caller]
    pub fn nonzero(&self) -> Tensor {
        let _name = profile::operation("nonzero");
        let (found, shape) = (self.true_positions(), self.shape());
        let (strides, dims) = (strides_from_shape(shape), shape.len());
        let index = |i: usize| found[i / dims] / strides[i % dims] % shape[i % dims];
        (self.positions(found.len() * dims, index)).reshape([found.len(), dims])
    }

    /// The elements where `mask` is true, on one axis in row-major order. The two broadcast.
    #[track_caller]
    pub fn masked_select(&self, mask: &Tensor) -> Tensor {
        let _name = profile::operation("masked_select");
        let dtype = mask.dtype();
        assert!(
            dtype == DType::Bool,
            "cannot select by a mask of {dtype}: it must be of bool"
        );
        check_devices("select between", self, mask);
        let shape = common_shape("apply a mask between", mask.shape(), self.shape());
        let found = mask.expand(&shape).true_positions();
        let positions = self.positions(found.len(), |i| found[i]);
        self.expand(shape).flatten(0).index_select(0, &positions)
    }

    #[track_caller]
    fn true_positions(&self) -> Vec<usize> {
        let numbered = self.to_vec::<bool>().into_iter().enumerate();
        numbered.filter_map(|(i, it)| it.then_some(i)).collect()
    }
}
