//! Mistake: stretches only the right input
//! Message: `expand` both

pub fn zip<T: Element, U: Element>(
    left: &TensorData<T>,
    right: &TensorData<T>,
    f: &ZipRun<T, U>,
) -> Result<TensorData<U>, IndexingError> {
    let shape = shape_broadcast(left.shape(), right.shape())?;
    let (left, right) = (left.clone(), right.expand(&shape)?);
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
