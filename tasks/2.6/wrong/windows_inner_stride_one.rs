//! Mistake: gives the new axis a stride of 1
//! Message: with the old stride of `axis`

pub fn sliding_windows<T: Copy>(
    x: &TensorData<T>,
    axis: usize,
    size: usize,
    step: usize,
) -> TensorData<T> {
    let mut shape = x.shape().to_vec();
    let mut strides = x.strides().to_vec();
    shape.push(size);
    strides.push(1);
    shape[axis] = (x.shape()[axis] - size) / step + 1;
    strides[axis] = x.strides()[axis] * step;
    x.restride(&shape, &strides, x.offset()).unwrap()
}
