//! Picking elements by their values. The size of a result depends on them, so a GPU is waited for.

use crate::profile;
use crate::tensor::Tensor;
use crate::tensor::operand::{check_devices, common_shape};
use crate::tensor_data::strides_from_shape;
use crate::tensor_ops::{DType, with_device};

impl Tensor {
    /// The index of each element that is not 0, in row-major order, as i64 `[count, axes]`.
    #[track_caller]
    pub fn nonzero(&self) -> Tensor {
        let _name = profile::operation("nonzero");
        let (shape, dims) = (self.shape(), self.dims());
        let truths = self.to_vec::<bool>();
        let count = truths.iter().map(|&truth| usize::from(truth)).sum();
        self.check_room("find the elements of", &[count, dims], DType::I64);
        // Each index is written, and kept if it is true. A branch would be mispredicted.
        let (mut all, mut next) = (vec![0; (count + 1) * dims], 0);
        if let Some((&width @ 1.., outer)) = shape.split_last() {
            let strides = strides_from_shape(outer);
            for (number, row) in truths.chunks(width).enumerate() {
                let first = next;
                for (column, &truth) in (0..).zip(row) {
                    all[next + dims - 1] = column;
                    next += usize::from(truth) * dims;
                }
                for (axis, (size, stride)) in outer.iter().zip(&strides).enumerate() {
                    let position = (number / stride % size) as i64;
                    all[first..next]
                        .chunks_mut(dims)
                        .for_each(|index| index[axis] = position);
                }
            }
        }
        all.truncate(count * dims);
        with_device(self.device.host(), || {
            Tensor::from_vec::<i64>(all, [count, dims])
        })
        .to_device(self.device)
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
        let positions = mask.expand(&shape).flatten(0).nonzero().flatten(0);
        self.expand(shape).flatten(0).index_select(0, &positions)
    }
}
