//! Mistake: does one half after the other
//! Message: must be done in parallel

pub fn reduce_lane<T: Element, A: Element>(storage: &[T], run: Run, fold: &Fold<T, A>) -> A {
    if run.length > GRAIN {
        let half = run.length / 2;
        let part = |skipped: usize, length| {
            reduce_lane(&storage[skipped * run.step..], Run { length, ..run }, fold)
        };
        let (first, second) = (part(0, half), part(half, run.length - half));
        return (fold.merge)(first, second);
    }
    let mut partial = [fold.start; WIDTH];
    for xs in run.read(storage, &mut Vec::new()).chunks(WIDTH) {
        (fold.row)(&mut partial, xs);
    }
    partial.into_iter().fold(fold.start, fold.merge)
}
