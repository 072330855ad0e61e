//! Layer normalisation.

use crate::profile;
use crate::tensor::autograd::fused::fuse_or_compose;
use crate::tensor::operand::promote_all;
use crate::tensor::{Tensor, keepdim};
use crate::tensor_ops::Fusion;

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
        let _name = profile::operation("layer_norm");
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
        let inputs = [x, weight, bias];
        let composed = move |inputs: &[Tensor]| compose(inputs, epsilon);
        fuse_or_compose(Fusion::LayerNorm { epsilon }, inputs.each_ref(), composed)
    }
}

/// Layer norm composed from primitive operations. `inputs` are the input, the weight and the bias.
fn compose(inputs: &[Tensor], epsilon: f64) -> Tensor {
    let (x, weight, bias) = (&inputs[0], &inputs[1], &inputs[2]);
    let axes: Vec<usize> = (x.dims() - weight.dims()..x.dims()).collect();
    let centred = x.centred(&axes);
    // Measured in units of the largest deviation, no square overflows.
    let unit = centred.detach().abs().amax(keepdim(&axes)).maximum(1.0);
    let scaled = centred / &unit;
    let variance = (&scaled * &scaled).mean(keepdim(&axes));
    scaled / (variance + epsilon / &unit / &unit).sqrt() * weight + bias
}
