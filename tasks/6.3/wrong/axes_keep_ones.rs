//! Mistake: keeps axes of size 1
//! Message: drop each axis of size 1

pub fn fewest_axes(shape: &[usize], strides: &[usize]) -> Vec<(usize, usize)> {
    let mut axes: Vec<(usize, usize)> = Vec::new();
    for k in 0..shape.len() {
        match axes.last().copied() {
            Some((size, stride)) if stride == shape[k] * strides[k] => {
                axes.pop();
                axes.push((size * shape[k], strides[k]));
            }
            _ => axes.push((shape[k], strides[k])),
        }
    }
    axes
}
