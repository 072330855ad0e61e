//! Mistake: takes the last stride to be 1
//! Message: its own stride

pub fn index_to_position(index: &[usize], strides: &[usize]) -> usize {
    let Some((last, outer)) = index.split_last() else {
        return 0;
    };
    last + outer
        .iter()
        .zip(strides)
        .map(|(i, stride)| i * stride)
        .sum::<usize>()
}
