//! Mistake: starts the view at 0
//! Message: own offset is lost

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
    shape[axis] = (x.shape()[axis] - size) / step + 1;
    strides[axis] = x.strides()[axis] * step;
    x.restride(&shape, &strides, 0).unwrap()
}
