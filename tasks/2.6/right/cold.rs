//! Written by a model from the book alone, with no sight of the reference.

fn stepped_slice<T: Copy>(
    x: &TensorData<T>,
    axis: usize,
    start: usize,
    end: usize,
    step: usize,
) -> TensorData<T> {
    let mut shape = x.shape().to_vec();
    let mut strides = x.strides().to_vec();
    let offset = x.offset() + start * strides[axis];
    shape[axis] = (end - start).div_ceil(step);
    strides[axis] *= step;
    x.restride(&shape, &strides, offset)
        .expect("the slice is inside")
}

fn sliding_windows<T: Copy>(
    x: &TensorData<T>,
    axis: usize,
    size: usize,
    step: usize,
) -> TensorData<T> {
    let mut shape = x.shape().to_vec();
    let mut strides = x.strides().to_vec();
    shape[axis] = (shape[axis] - size) / step + 1;
    shape.push(size);
    strides.push(strides[axis]);
    strides[axis] *= step;
    x.restride(&shape, &strides, x.offset())
        .expect("the windows are inside")
}

fn is_dense(shape: &[usize], strides: &[usize]) -> bool {
    if shape.contains(&0) {
        return true;
    }
    let mut expected = 1;
    for axis in (0..shape.len()).rev() {
        if shape[axis] != 1 && strides[axis] != expected {
            return false;
        }
        expected *= shape[axis];
    }
    true
}

fn reshape_strides(shape: &[usize], strides: &[usize], new_shape: &[usize]) -> Option<Vec<usize>> {
    let mut runs: Vec<(usize, usize)> = Vec::new();
    for (&size, &stride) in shape.iter().zip(strides) {
        if size == 1 {
            continue;
        }
        match runs.last_mut() {
            Some((length, outer)) if *outer == size * stride => {
                *length *= size;
                *outer = stride;
            }
            _ => runs.push((size, stride)),
        }
    }
    let mut result = vec![0; new_shape.len()];
    for axis in (0..new_shape.len()).rev() {
        let size = new_shape[axis];
        if size == 1 {
            continue;
        }
        let (length, stride) = runs.pop()?;
        if length % size != 0 {
            return None;
        }
        result[axis] = stride;
        if length > size {
            runs.push((length / size, stride * size));
        }
    }
    Some(result)
}
