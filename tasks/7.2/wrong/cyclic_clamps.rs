//! Mistake: gives the last device all that is left over
//! Message: take the remainder

pub fn cyclic(entry: &[usize], device_shape: &[usize]) -> Vec<usize> {
    let along = |(axis, devices)| {
        entry
            .get(axis)
            .map_or(0, |position| usize::min(devices - 1, *position))
    };
    device_shape.iter().enumerate().map(along).collect()
}
