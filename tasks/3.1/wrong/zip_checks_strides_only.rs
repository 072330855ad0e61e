//! Mistake: has a fast path that checks the strides but not the shapes
//! Message: must check the shapes too

pub fn zip<T: Element, U: Element>(
    left: &TensorData<T>,
    right: &TensorData<T>,
    f: &ZipRun<T, U>,
) -> Result<TensorData<U>, IndexingError> {
    let shape = shape_broadcast(left.shape(), right.shape())?;
    if let (Some(xs), Some(ys), true) = (
        left.as_slice(),
        right.as_slice(),
        left.strides() == right.strides(),
    ) {
        return Ok(fill(&shape, GRAIN, &|first, results| {
            let part = first..first + results.len();
            f(&xs[part.clone()], &ys[part], results)
        }));
    }
    let (left, right) = (left.expand(&shape)?, right.expand(&shape)?);
    Ok(fill(&shape, GRAIN, &|first, results| {
        let (mut xs, mut ys) = (Cursor::new(&left, first), Cursor::new(&right, first));
        let mut done = 0;
        while done < results.len() {
            let count = xs.ahead().min(ys.ahead()).min(results.len() - done);
            f(
                xs.take(count),
                ys.take(count),
                &mut results[done..done + count],
            );
            done += count;
        }
    }))
}
