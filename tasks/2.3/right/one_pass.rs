//! Goes once through the input, and updates the result to which each element belongs.

pub fn reduce<T: Copy, A: Copy>(
    x: &TensorData<T>,
    axis: usize,
    start: A,
    f: impl Fn(A, T) -> A,
) -> TensorData<A> {
    let mut shape = x.shape().to_vec();
    shape[axis] = 1;
    let mut out = TensorData::new(vec![start; shape.iter().product()], shape).unwrap();
    for index in x.indices() {
        let mut place = index.clone();
        place[axis] = 0;
        let updated = f(out.get(&place).unwrap(), x.get(&index).unwrap());
        out.set(&place, updated).unwrap();
    }
    out
}
