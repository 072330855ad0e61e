//! Mistake: asks `reshape` to work out a size, which it cannot for an empty batch
//! Message: the batch may be empty

fn correlate(input: &Tensor, weight: &Tensor, window: Window) -> Tensor {
    let (batch, outputs) = (input.shape()[0], weight.shape()[0]);
    let [down, across] = window.places([input.shape()[2], input.shape()[3]]);
    let taps = weight.size() / outputs;
    let columns = input
        .im2col(window)
        .reshape([batch as isize, taps as isize, -1]);
    let product = weight.reshape([outputs, taps]).matmul(&columns);
    product.reshape([batch, outputs, down, across])
}
