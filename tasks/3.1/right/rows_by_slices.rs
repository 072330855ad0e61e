//! Makes a view and a cursor for each row, and never peeks.

pub fn reduce_rows<T: Element, A: Element>(
    x: &TensorData<T>,
    axis: usize,
    fold: &Fold<T, A>,
) -> TensorData<A> {
    let mut shape = x.shape().to_vec();
    let length = std::mem::replace(&mut shape[axis], 1);
    fill(
        &shape,
        GRAIN.div_ceil(length).max(4 * WIDTH),
        &|first, results| {
            results.fill(fold.start);
            for k in 0..length {
                let row = x.slice(axis, k..k + 1, 1).unwrap();
                let (mut cursor, mut rest) = (Cursor::new(&row, first), &mut *results);
                while !rest.is_empty() {
                    let (now, later) = rest.split_at_mut(cursor.ahead().min(rest.len()));
                    let xs = cursor.take(now.len());
                    (fold.row)(now, xs);
                    rest = later;
                }
            }
        },
    )
}
