//! Mistake: gives a merged axis the outer stride
//! Message: keeps the inner stride

pub fn fewest_axes(shape: &[usize], strides: &[usize]) -> Vec<(usize, usize)> {
    let mut axes: Vec<(usize, usize)> = Vec::new();
    for k in 0..shape.len() {
        if shape[k] == 1 {
            continue;
        }
        match axes.last().copied() {
            Some((size, stride)) if stride == shape[k] * strides[k] => {
                axes.pop();
                axes.push((size * shape[k], stride));
            }
            _ => axes.push((shape[k], strides[k])),
        }
    }
    axes
}
