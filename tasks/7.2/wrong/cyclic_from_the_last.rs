//! Mistake: matches axes from the last, as broadcasting does
//! Message: match axes from the first

pub fn cyclic(entry: &[usize], device_shape: &[usize]) -> Vec<usize> {
    let mut place = vec![0; device_shape.len()];
    for (axis, position) in (0..place.len()).rev().zip(entry.iter().rev()) {
        place[axis] = position % device_shape[axis];
    }
    place
}
