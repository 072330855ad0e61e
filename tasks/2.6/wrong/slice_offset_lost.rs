//! Mistake: forgets that a slice of a slice already has an offset
//! Message: own offset is lost

pub fn stepped_slice<T: Copy>(
    x: &TensorData<T>,
    axis: usize,
    start: usize,
    end: usize,
    step: usize,
) -> TensorData<T> {
    let mut shape = x.shape().to_vec();
    let mut strides = x.strides().to_vec();
    shape[axis] = (end - start).div_ceil(step);
    strides[axis] = x.strides()[axis] * step;
    let offset = start * x.strides()[axis];
    x.restride(&shape, &strides, offset).unwrap()
}
