//! Mistake: lets rayon choose how the parts are grouped
//! Message: depends on the threads

pub fn reduce_lane<T: Element, A: Element>(storage: &[T], run: Run, fold: &Fold<T, A>) -> A {
    let part = |number: usize| {
        let length = GRAIN.min(run.length - number * GRAIN);
        let mut partial = [fold.start; WIDTH];
        for xs in (Run { length, ..run })
            .read(&storage[number * GRAIN * run.step..], &mut Vec::new())
            .chunks(WIDTH)
        {
            (fold.row)(&mut partial, xs);
        }
        partial.into_iter().fold(fold.start, fold.merge)
    };
    let parts = (0..run.length.div_ceil(GRAIN)).into_par_iter().map(part);
    parts.reduce(|| fold.start, fold.merge)
}
