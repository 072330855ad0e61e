//! Mistake: makes one wide matrix of the batch by reshaping alone
//! Message: mixes up the examples

fn correlate(input: &Tensor, weight: &Tensor, window: Window) -> Tensor {
    let (batch, outputs) = (input.shape()[0], weight.shape()[0]);
    let [down, across] = window.places([input.shape()[2], input.shape()[3]]);
    let taps = weight.size() / outputs;
    let columns = input.im2col(window).reshape([taps, batch * down * across]);
    let product = weight.reshape([outputs, taps]).matmul(&columns);
    product.reshape([batch, outputs, down, across])
}
