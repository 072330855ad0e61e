//! Mistake: adds `start` to the offset as if the stride were 1
//! Message: each step is that axis's stride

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
    let offset = x.offset() + start;
    x.restride(&shape, &strides, offset).unwrap()
}
