//! Mistake: stops at the shorter of the entry and the devices
//! Message: one number for each axis of the devices

pub fn cyclic(entry: &[usize], device_shape: &[usize]) -> Vec<usize> {
    entry
        .iter()
        .zip(device_shape)
        .map(|(position, devices)| position % devices)
        .collect()
}
