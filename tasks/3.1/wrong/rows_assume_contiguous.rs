//! Mistake: works out the axis's stride from the shape
//! Message: times the stride of `axis`

pub fn reduce_rows<T: Element, A: Element>(
    x: &TensorData<T>,
    axis: usize,
    fold: &Fold<T, A>,
) -> TensorData<A> {
    let (length, stride) = (
        x.shape()[axis],
        x.shape()[axis + 1..].iter().product::<usize>(),
    );
    let heads = x.slice(axis, 0..1, 1).expect("the axis is not empty");
    let piece = (GRAIN / length).max(4 * WIDTH);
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
