//! Convolution over images, as a matrix product.

use crate::tensor::Tensor;
use crate::tensor_ops::Window;

/// Slides `weight`, `[outputs, channels, tap rows, tap columns]`, over `input`,
/// `[batch, channels, height, width]`. The result is `[batch, outputs, place rows, place columns]`.
///
/// Each output is the sum, over every channel and tap, of the weight times the pixel that the tap
/// reads. Padding and groups are already dealt with, `window` has the weight's size and fits at
/// least once, and only the batch may be empty.
///
/// It is made by tensor operations, so its gradients need no rule. There may be millions of places
/// and hundreds of channels, so it neither loops over places nor stores all its products.
pub(in crate::tensor) fn correlate(input: &Tensor, weight: &Tensor, window: Window) -> Tensor {
    let (batch, outputs) = (input.shape()[0], weight.shape()[0]);
    let [down, across] = window.places([input.shape()[2], input.shape()[3]]);
    let taps = weight.size() / outputs;
    let columns = input.im2col(window).reshape([batch, taps, down * across]);
    let product = weight.reshape([outputs, taps]).matmul(&columns);
    product.reshape([batch, outputs, down, across])
}
