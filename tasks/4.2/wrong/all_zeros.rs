//! Mistake: returns zeros of the right shape
//! Message: all zeros

fn correlate(input: &Tensor, weight: &Tensor, window: Window) -> Tensor {
    let (batch, outputs) = (input.shape()[0], weight.shape()[0]);
    let [down, across] = window.places([input.shape()[2], input.shape()[3]]);
    let taps = weight.size() / outputs;
    let columns = input.im2col(window).reshape([batch, taps, down * across]);
    let product = weight.reshape([outputs, taps]).matmul(&columns);
    product.reshape([batch, outputs, down, across]) * 0.0
}
