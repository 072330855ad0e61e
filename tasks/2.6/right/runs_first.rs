//! Compares with row-major strides, and joins all the old axes that it can before cutting any.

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
    let offset = x.offset() + start * x.strides()[axis];
    x.restride(&shape, &strides, offset).unwrap()
}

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
    x.restride(&shape, &strides, x.offset()).unwrap()
}

pub fn is_dense(shape: &[usize], strides: &[usize]) -> bool {
    if shape.contains(&0) {
        return true;
    }
    let row_major = crate::tensor_data::strides_from_shape(shape);
    (0..shape.len()).all(|axis| shape[axis] == 1 || strides[axis] == row_major[axis])
}

pub fn reshape_strides(
    shape: &[usize],
    strides: &[usize],
    new_shape: &[usize],
) -> Option<Vec<usize>> {
    let mut runs: Vec<(usize, usize)> = Vec::new();
    for axis in 0..shape.len() {
        let (size, stride) = (shape[axis], strides[axis]);
        if size == 1 {
            continue;
        }
        match runs.last_mut() {
            Some(run) if run.1 == size * stride => *run = (run.0 * size, stride),
            _ => runs.push((size, stride)),
        }
    }
    let mut result = Vec::new();
    let (mut length, mut stride) = (1, 1);
    for &size in new_shape.iter().rev() {
        if length == 1 && size > 1 {
            (length, stride) = runs.pop()?;
        }
        if length % size != 0 {
            return None;
        }
        result.insert(0, stride);
        length /= size;
        stride *= size;
    }
    Some(result)
}
