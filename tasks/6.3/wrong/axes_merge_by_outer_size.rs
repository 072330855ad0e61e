//! Mistake: multiplies the inner stride by the outer axis's size
//! Message: the inner size times the inner stride

pub fn fewest_axes(shape: &[usize], strides: &[usize]) -> Vec<(usize, usize)> {
    let mut axes: Vec<(usize, usize)> = Vec::new();
    for k in 0..shape.len() {
        if shape[k] == 1 {
            continue;
        }
        match axes.last().copied() {
            Some((size, stride)) if stride == size * strides[k] => {
                axes.pop();
                axes.push((size * shape[k], strides[k]));
            }
            _ => axes.push((shape[k], strides[k])),
        }
    }
    axes
}
