//! Mistake: begins only the first result at `start`, so a maximum carries over to the next
//! Message: begin again from `start`

pub fn reduce<T: Copy, A: Copy>(
    x: &TensorData<T>,
    axis: usize,
    start: A,
    f: impl Fn(A, T) -> A,
) -> TensorData<A> {
    use crate::tensor_data::index_to_position;

    let mut shape = x.shape().to_vec();
    shape[axis] = 1;
    let mut results = Vec::new();
    let mut result = start;
    for ordinal in 0..shape.iter().product() {
        let mut index = vec![0; x.dims()];
        to_index(ordinal, &shape, &mut index);
        let first = x.offset() + index_to_position(&index, x.strides());
        for step in 0..x.shape()[axis] {
            result = f(result, x.storage()[first + step * x.strides()[axis]]);
        }
        results.push(result);
    }
    TensorData::new(results, shape).unwrap()
}
