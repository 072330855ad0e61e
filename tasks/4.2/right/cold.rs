//! Written by a model from the book alone, with no sight of the reference.

fn im2col<T: Copy>(image: &[T], shape: [usize; 2], window: Window, columns: &mut [T]) {
    let [rows, cols] = window.places(shape);
    let mut i = 0;
    for tr in 0..window.size[0] {
        for tc in 0..window.size[1] {
            for pr in 0..rows {
                for pc in 0..cols {
                    let r = pr * window.stride[0] + tr * window.dilation[0];
                    let c = pc * window.stride[1] + tc * window.dilation[1];
                    columns[i] = image[r * shape[1] + c];
                    i += 1;
                }
            }
        }
    }
}

fn col2im<T: Float>(columns: &[T], shape: [usize; 2], window: Window, image: &mut [T]) {
    let [rows, cols] = window.places(shape);
    let mut i = 0;
    for tr in 0..window.size[0] {
        for tc in 0..window.size[1] {
            for pr in 0..rows {
                for pc in 0..cols {
                    let r = pr * window.stride[0] + tr * window.dilation[0];
                    let c = pc * window.stride[1] + tc * window.dilation[1];
                    image[r * shape[1] + c] = image[r * shape[1] + c] + columns[i];
                    i += 1;
                }
            }
        }
    }
}

fn correlate(input: &Tensor, weight: &Tensor, window: Window) -> Tensor {
    let columns = input.im2col(window);
    let s = columns.shape();
    let outputs = weight.shape()[0];
    let inner = s[1] * s[2] * s[3];
    let product =
        weight
            .reshape([outputs, inner])
            .matmul(&columns.reshape([s[0], inner, s[4] * s[5]]));
    product.reshape([s[0], outputs, s[4], s[5]])
}
