//! Mistake: lists the weight's channels after its taps
//! Message: in one order

fn correlate(input: &Tensor, weight: &Tensor, window: Window) -> Tensor {
    let (batch, outputs) = (input.shape()[0], weight.shape()[0]);
    let [down, across] = window.places([input.shape()[2], input.shape()[3]]);
    let taps = weight.size() / outputs;
    let columns = input.im2col(window).reshape([batch, taps, down * across]);
    let product = weight
        .permute([0, 2, 3, 1])
        .reshape([outputs, taps])
        .matmul(&columns);
    product.reshape([batch, outputs, down, across])
}
