//! Mistake: makes the input contiguous first
//! Message: were copied

pub fn map<T: Element, U: Element>(x: &TensorData<T>, f: &MapRun<T, U>) -> TensorData<U> {
    let x = &TensorData::new(x.to_vec(), x.shape()).unwrap();
    fill(x.shape(), GRAIN, &|first, results| {
        let (mut xs, mut done) = (Cursor::new(x, first), 0);
        while done < results.len() {
            let count = xs.ahead().min(results.len() - done);
            f(xs.take(count), &mut results[done..done + count]);
            done += count;
        }
    })
}
