//! Mistake: counts the places as if the taps were side by side
//! Message: `window.places` gives the size

fn correlate(input: &Tensor, weight: &Tensor, window: Window) -> Tensor {
    let (batch, outputs) = (input.shape()[0], weight.shape()[0]);
    let [down, across] =
        [0, 1].map(|a| (input.shape()[2 + a] - window.size[a]) / window.stride[a] + 1);
    let taps = weight.size() / outputs;
    let columns = input.im2col(window).reshape([batch, taps, down * across]);
    let product = weight.reshape([outputs, taps]).matmul(&columns);
    product.reshape([batch, outputs, down, across])
}
