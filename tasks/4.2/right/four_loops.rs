//! Plain loops, and one product for the whole batch, with a row for each place.

fn im2col<T: Copy>(image: &[T], shape: [usize; 2], window: Window, columns: &mut [T]) {
    let [down, across] = window.places(shape);
    let mut next = 0;
    for i in 0..window.size[0] {
        for j in 0..window.size[1] {
            for y in 0..down {
                for x in 0..across {
                    let row = y * window.stride[0] + i * window.dilation[0];
                    let column = x * window.stride[1] + j * window.dilation[1];
                    columns[next] = image[row * shape[1] + column];
                    next += 1;
                }
            }
        }
    }
}

fn col2im<T: Float>(columns: &[T], shape: [usize; 2], window: Window, image: &mut [T]) {
    let [down, across] = window.places(shape);
    let mut next = 0;
    for i in 0..window.size[0] {
        for j in 0..window.size[1] {
            for y in 0..down {
                for x in 0..across {
                    let row = y * window.stride[0] + i * window.dilation[0];
                    let column = x * window.stride[1] + j * window.dilation[1];
                    let at = row * shape[1] + column;
                    image[at] = image[at] + columns[next];
                    next += 1;
                }
            }
        }
    }
}

fn correlate(input: &Tensor, weight: &Tensor, window: Window) -> Tensor {
    let columns = input.im2col(window).permute([0, 4, 5, 1, 2, 3]);
    let [batch, down, across] = [0, 1, 2].map(|axis| columns.shape()[axis]);
    let (outputs, depth) = (weight.shape()[0], weight.shape()[1..].iter().product());
    let rows = columns.reshape([batch * down * across, depth]);
    let product = rows.matmul(&weight.reshape([outputs, depth]).transpose(0, 1));
    product
        .reshape([batch, down, across, outputs])
        .permute([0, 3, 1, 2])
}
