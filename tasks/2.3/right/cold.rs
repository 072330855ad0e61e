//! Written by a model from the book alone, with no sight of the reference.

fn map<T: Copy, U: Copy>(x: &TensorData<T>, f: impl Fn(T) -> U) -> TensorData<U> {
    let mut index = vec![0; x.dims()];
    let mut values = Vec::new();
    for ordinal in 0..x.size() {
        to_index(ordinal, x.shape(), &mut index);
        values.push(f(x.get(&index).expect("the index is inside")));
    }
    TensorData::new(values, x.shape()).expect("one value for each index")
}

fn zip<A: Copy, B: Copy, U: Copy>(
    left: &TensorData<A>,
    right: &TensorData<B>,
    f: impl Fn(A, B) -> U,
) -> Result<TensorData<U>, IndexingError> {
    let shape = shape_broadcast(left.shape(), right.shape())?;
    let mut index = vec![0; shape.len()];
    let mut left_index = vec![0; left.dims()];
    let mut right_index = vec![0; right.dims()];
    let mut values = Vec::new();
    for ordinal in 0..shape.iter().product::<usize>() {
        to_index(ordinal, &shape, &mut index);
        broadcast_index(&index, left.shape(), &mut left_index);
        broadcast_index(&index, right.shape(), &mut right_index);
        values.push(f(left.get(&left_index)?, right.get(&right_index)?));
    }
    TensorData::new(values, shape)
}

fn reduce<T: Copy, A: Copy>(
    x: &TensorData<T>,
    axis: usize,
    start: A,
    f: impl Fn(A, T) -> A,
) -> TensorData<A> {
    let mut shape = x.shape().to_vec();
    shape[axis] = 1;
    let mut index = vec![0; x.dims()];
    let mut values = Vec::new();
    for ordinal in 0..shape.iter().product::<usize>() {
        to_index(ordinal, &shape, &mut index);
        let mut result = start;
        for i in 0..x.shape()[axis] {
            index[axis] = i;
            result = f(result, x.get(&index).expect("the index is inside"));
        }
        values.push(result);
    }
    TensorData::new(values, shape).expect("one value for each index")
}
