//! Mistake: swaps the height and the width
//! Message: a row of the image is `shape[1]` long

fn im2col<T: Copy>(image: &[T], shape: [usize; 2], window: Window, columns: &mut [T]) {
    let [down, across] = window.places(shape);
    let mut next = 0;
    for i in 0..window.size[0] {
        for j in 0..window.size[1] {
            for y in 0..down {
                for x in 0..across {
                    let row = y * window.stride[0] + i * window.dilation[0];
                    let column = x * window.stride[1] + j * window.dilation[1];
                    columns[next] = image[row * shape[0] + column];
                    next += 1;
                }
            }
        }
    }
}
