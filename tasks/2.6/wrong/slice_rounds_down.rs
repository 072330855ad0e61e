//! Mistake: drops a last element that is less than a step from the end
//! Message: miscounted

pub fn stepped_slice<T: Copy>(
    x: &TensorData<T>,
    axis: usize,
    start: usize,
    end: usize,
    step: usize,
) -> TensorData<T> {
    let mut shape = x.shape().to_vec();
    let mut strides = x.strides().to_vec();
    shape[axis] = (end - start) / step;
    strides[axis] = x.strides()[axis] * step;
    let offset = x.offset() + start * x.strides()[axis];
    x.restride(&shape, &strides, offset).unwrap()
}
