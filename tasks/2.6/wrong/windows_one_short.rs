//! Mistake: leaves out the last window
//! Message: miscounted

pub fn sliding_windows<T: Copy>(
    x: &TensorData<T>,
    axis: usize,
    size: usize,
    step: usize,
) -> TensorData<T> {
    let mut shape = x.shape().to_vec();
    let mut strides = x.strides().to_vec();
    shape.push(size);
    strides.push(x.strides()[axis]);
    shape[axis] = (x.shape()[axis] - size) / step;
    strides[axis] = x.strides()[axis] * step;
    x.restride(&shape, &strides, x.offset()).unwrap()
}
