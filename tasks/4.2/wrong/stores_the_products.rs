//! Mistake: multiplies by broadcasting, and then sums
//! Message: stores every product

fn correlate(input: &Tensor, weight: &Tensor, window: Window) -> Tensor {
    let (batch, outputs) = (input.shape()[0], weight.shape()[0]);
    let [down, across] = window.places([input.shape()[2], input.shape()[3]]);
    let taps = weight.size() / outputs;
    let columns = input.im2col(window).reshape([batch, taps, down * across]);
    let product = (weight.reshape([outputs, taps, 1]) * columns.unsqueeze(1)).sum(2);
    product.reshape([batch, outputs, down, across])
}
