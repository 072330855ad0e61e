//! Mistake: rounds the size up by way of an f32.
//! Message: counted in whole numbers

pub fn stepped_slice<T: Copy>(
    x: &TensorData<T>,
    axis: usize,
    start: usize,
    end: usize,
    step: usize,
) -> TensorData<T> {
    let (mut shape, mut strides) = (x.shape().to_vec(), x.strides().to_vec());
    let first = x.offset() + start * strides[axis];
    shape[axis] = ((end - start) as f32 / step as f32).ceil() as usize;
    strides[axis] *= step;
    x.restride(&shape, &strides, first).unwrap()
}
