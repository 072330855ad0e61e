//! Mistake: puts `GRAIN` results in a piece, however long the axis
//! Message: measured by the elements that it reads

pub fn reduce_rows<T: Element, A: Element>(
    x: &TensorData<T>,
    axis: usize,
    fold: &Fold<T, A>,
) -> TensorData<A> {
    let (length, stride) = (x.shape()[axis], x.strides()[axis]);
    let heads = x.slice(axis, 0..1, 1).expect("the axis is not empty");
    let piece = GRAIN;
    fill(heads.shape(), piece, &|first, results| {
        results.fill(fold.start);
        let (mut xs, mut done) = (Cursor::new(&heads, first), 0);
        while done < results.len() {
            let count = xs.ahead().min(results.len() - done);
            for along in 0..length {
                (fold.row)(
                    &mut results[done..done + count],
                    xs.peek(along * stride, count),
                );
            }
            xs.skip(count);
            done += count;
        }
    })
}
