//! Mistake: puts the new axis just after the old one
//! Message: new last axis

pub fn sliding_windows<T: Copy>(
    x: &TensorData<T>,
    axis: usize,
    size: usize,
    step: usize,
) -> TensorData<T> {
    let mut shape = x.shape().to_vec();
    let mut strides = x.strides().to_vec();
    shape.insert(axis + 1, size);
    strides.insert(axis + 1, x.strides()[axis]);
    shape[axis] = (x.shape()[axis] - size) / step + 1;
    strides[axis] = x.strides()[axis] * step;
    x.restride(&shape, &strides, x.offset()).unwrap()
}
