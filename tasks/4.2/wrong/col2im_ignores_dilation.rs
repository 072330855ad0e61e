//! Mistake: forgets the dilation on the way back
//! Message: same strides and dilations

fn col2im<T: Float>(columns: &[T], shape: [usize; 2], window: Window, image: &mut [T]) {
    let [down, across] = window.places(shape);
    let mut next = 0;
    for i in 0..window.size[0] {
        for j in 0..window.size[1] {
            for y in 0..down {
                for x in 0..across {
                    let row = y * window.stride[0] + i;
                    let column = x * window.stride[1] + j;
                    let at = row * shape[1] + column;
                    image[at] = image[at] + columns[next];
                    next += 1;
                }
            }
        }
    }
}
