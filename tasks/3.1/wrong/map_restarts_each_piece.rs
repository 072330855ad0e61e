//! Mistake: begins every piece at the first element
//! Message: start the cursor at `first`

pub fn map<T: Element, U: Element>(x: &TensorData<T>, f: &MapRun<T, U>) -> TensorData<U> {
    fill(x.shape(), GRAIN, &|_, results| {
        let (mut xs, mut done) = (Cursor::new(x, 0), 0);
        while done < results.len() {
            let count = xs.ahead().min(results.len() - done);
            f(xs.take(count), &mut results[done..done + count]);
            done += count;
        }
    })
}
