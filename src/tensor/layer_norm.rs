//! Layer normalisation.

use super::fused::fuse;
use super::operand::promote_all;
use super::{Tensor, keepdim};

impl Tensor {
    /// Brings the last axes to mean 0 and variance 1, then multiplies by `weight` and adds `bias`.
    ///
    /// Those two have the shape of the axes to normalise. `epsilon` is added to the variance.
    ///
    /// ```
    /// # use matchstick::prelude::*;
    /// let normal = Tensor::new([[3., 7.]]).layer_norm(&Tensor::ones([2]), &Tensor::zeros([2]), 0.0);
    /// assert_eq!(normal.to_vec::<f32>(), [-1., 1.]);
    /// ```
    #[track_caller]
    pub fn layer_norm(&self, weight: &Tensor, bias: &Tensor, epsilon: f64) -> Tensor {
        let (shape, last, other) = (self.shape(), weight.shape(), bias.shape());
        assert!(
            !last.is_empty() && shape.ends_with(last) && last == other,
            "cannot layer-normalise {shape:?} with a weight of {last:?} and a bias of {other:?}: \
             both need the shape of its last axes"
        );
        let [x, weight, bias] = promote_all("layer-normalise", [self, weight, bias]);
        if x.size() == 0 {
            return x * weight + bias;
        }
        let rows = x.reshape([x.size() / weight.size(), weight.size()]);
        let inputs = [&rows, &weight.reshape(-1), &bias.reshape(-1)];
        let backend = x.backend_for("layer-normalise", shape, x.dtype());
        let value = backend.layer_norm(inputs.map(Tensor::dense).each_ref(), epsilon);
        let backward = move |grad: &Tensor, [x, weight, _]: &[Tensor; 3]| {
            let arrays = [grad, x, weight].map(Tensor::dense);
            let [x_grad, totals] = x
                .device
                .backend()
                .layer_norm_backward(arrays.each_ref(), epsilon);
            let totals = x.sibling(totals).sum(0);
            [x.sibling(x_grad), totals.select(0, 0), totals.select(0, 1)].map(Some)
        };
        let composed = move |[x, weight, bias]: &[Tensor; 3]| {
            let centred = x - x.mean(keepdim(1));
            let variance = (&centred * &centred).mean(keepdim(1));
            centred / (variance + epsilon).sqrt() * weight + bias
        };
        fuse("layer_norm", x.sibling(value), inputs, backward, composed).reshape(shape)
    }
}
