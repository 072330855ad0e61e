//! Mistake: tries to rebuild the image
//! Message: a gradient is their sum

fn col2im<T: Float>(columns: &[T], shape: [usize; 2], window: Window, image: &mut [T]) {
    let [down, across] = window.places(shape);
    let mut next = 0;
    let mut counts = vec![T::zero(); image.len()];
    for i in 0..window.size[0] {
        for j in 0..window.size[1] {
            for y in 0..down {
                for x in 0..across {
                    let row = y * window.stride[0] + i * window.dilation[0];
                    let column = x * window.stride[1] + j * window.dilation[1];
                    let at = row * shape[1] + column;
                    image[at] = image[at] + columns[next];
                    counts[at] = counts[at] + T::one();
                    next += 1;
                }
            }
        }
    }
    for (pixel, count) in image.iter_mut().zip(counts) {
        *pixel = *pixel / count.max(T::one());
    }
}
