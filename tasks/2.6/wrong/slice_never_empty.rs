//! Mistake: counts from a last element that may not exist
//! Message: the axis gets size 0

pub fn stepped_slice<T: Copy>(
    x: &TensorData<T>,
    axis: usize,
    start: usize,
    end: usize,
    step: usize,
) -> TensorData<T> {
    let mut shape = x.shape().to_vec();
    let mut strides = x.strides().to_vec();
    shape[axis] = (end - start).saturating_sub(1) / step + 1;
    strides[axis] = x.strides()[axis] * step;
    let offset = x.offset() + start * x.strides()[axis];
    x.restride(&shape, &strides, offset).unwrap()
}
