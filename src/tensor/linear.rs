//! A fully connected layer's arithmetic, as one operation.

use super::Tensor;
use super::fused::fuse;
use crate::tensor_data::Dims;
use crate::tensor_ops::Fusion;

impl Tensor {
    /// This tensor times the transpose of `weight`, plus `bias`, if one kernel can do it.
    #[track_caller]
    pub(crate) fn fused_linear(&self, weight: &Tensor, bias: Option<&Tensor>) -> Option<Tensor> {
        let (&[outputs, inputs], mut shape) = (
            weight.shape().first_chunk()?,
            Dims::from_slice(self.shape()),
        );
        let width = std::mem::replace(shape.last_mut()?, outputs);
        let fits = weight.dims() == 2
            && width == inputs
            && bias.is_none_or(|bias| bias.shape() == [outputs]);
        if !fits || crate::tensor_data::checked_size(&shape).is_err() {
            return None;
        }
        self.check_room("multiply", &shape, self.dtype());
        let inputs = [self, weight, bias.unwrap_or(weight)];
        fuse(
            Fusion::Linear,
            &inputs[..2 + usize::from(bias.is_some())],
            |inputs| {
                let product = inputs[0].matmul(&inputs[1].transpose(0, 1));
                inputs[2..]
                    .iter()
                    .fold(product, |product, bias| product + bias)
            },
        )
    }
}
