//! Mistake: calls `f` for each element
//! Message: all that is ahead of the cursor

pub fn map<T: Element, U: Element>(x: &TensorData<T>, f: &MapRun<T, U>) -> TensorData<U> {
    fill(x.shape(), GRAIN, &|first, results| {
        let (mut xs, mut done) = (Cursor::new(x, first), 0);
        while done < results.len() {
            let count = 1;
            f(xs.take(count), &mut results[done..done + count]);
            done += count;
        }
    })
}
