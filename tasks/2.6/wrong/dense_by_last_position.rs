//! Mistake: checks only that the last element is where it should be
//! Message: covering every position

pub fn is_dense(shape: &[usize], strides: &[usize]) -> bool {
    if shape.contains(&0) {
        return true;
    }
    let last: usize = (0..shape.len())
        .map(|axis| (shape[axis] - 1) * strides[axis])
        .sum();
    last + 1 == shape.iter().product::<usize>()
}
