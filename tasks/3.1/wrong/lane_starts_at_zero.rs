//! Mistake: begins the partial results at 0
//! Message: begin as `fold.start`

pub fn reduce_lane<T: Element, A: Element>(storage: &[T], run: Run, fold: &Fold<T, A>) -> A {
    if run.length > GRAIN {
        let half = run.length / 2;
        let part = |skipped: usize, length| {
            reduce_lane(&storage[skipped * run.step..], Run { length, ..run }, fold)
        };
        let (first, second) = rayon::join(|| part(0, half), || part(half, run.length - half));
        return (fold.merge)(first, second);
    }
    let mut partial = [A::default(); WIDTH];
    for xs in run.read(storage, &mut Vec::new()).chunks(WIDTH) {
        (fold.row)(&mut partial, xs);
    }
    partial.into_iter().fold(fold.start, fold.merge)
}
