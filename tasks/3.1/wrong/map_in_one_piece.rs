//! Mistake: makes the whole result one piece
//! Message: pieces of `GRAIN`

pub fn map<T: Element, U: Element>(x: &TensorData<T>, f: &MapRun<T, U>) -> TensorData<U> {
    fill(x.shape(), x.size(), &|first, results| {
        let (mut xs, mut done) = (Cursor::new(x, first), 0);
        while done < results.len() {
            let count = xs.ahead().min(results.len() - done);
            f(xs.take(count), &mut results[done..done + count]);
            done += count;
        }
    })
}
