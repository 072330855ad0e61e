//! Mistake: cuts less finely when there are few threads
//! Message: depends on the threads

pub fn reduce_lane<T: Element, A: Element>(storage: &[T], run: Run, fold: &Fold<T, A>) -> A {
    if run.length > GRAIN.max(16 * GRAIN / rayon::current_num_threads().pow(2)) {
        let half = run.length / 2;
        let part = |skipped: usize, length| {
            reduce_lane(&storage[skipped * run.step..], Run { length, ..run }, fold)
        };
        let (first, second) = rayon::join(|| part(0, half), || part(half, run.length - half));
        return (fold.merge)(first, second);
    }
    let mut partial = [fold.start; WIDTH];
    for xs in run.read(storage, &mut Vec::new()).chunks(WIDTH) {
        (fold.row)(&mut partial, xs);
    }
    partial.into_iter().fold(fold.start, fold.merge)
}
