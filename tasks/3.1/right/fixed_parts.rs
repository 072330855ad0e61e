//! Finds runs by trying each suffix, has a fast path in `zip`, and merges a list of parts in order.

pub fn longest_run(shape: &[usize], strides: &[usize]) -> Run {
    let axes: Vec<_> = shape
        .iter()
        .zip(strides)
        .filter(|axis| *axis.0 > 1)
        .collect();
    let fits = |from: &usize| {
        axes[*from..]
            .windows(2)
            .all(|pair| *pair[0].1 == pair[1].0 * pair[1].1)
    };
    let from = (0..=axes.len()).find(fits).unwrap();
    Run {
        length: axes[from..].iter().map(|axis| axis.0).product(),
        step: axes.last().map_or(1, |axis| *axis.1),
    }
}

pub fn fill<T: Element>(
    shape: &[usize],
    piece: usize,
    work: &(dyn Fn(usize, &mut [T]) + Sync),
) -> TensorData<T> {
    let mut results = vec![T::default(); shape.iter().product()];
    if !results.is_empty() {
        results
            .par_chunks_mut(piece)
            .enumerate()
            .for_each(|(i, part)| work(i * piece, part));
    }
    TensorData::new(results, shape).unwrap()
}

pub fn zip<T: Element, U: Element>(
    left: &TensorData<T>,
    right: &TensorData<T>,
    f: &ZipRun<T, U>,
) -> Result<TensorData<U>, IndexingError> {
    let shape = shape_broadcast(left.shape(), right.shape())?;
    let inputs = [left.expand(&shape)?, right.expand(&shape)?];
    Ok(fill(&shape, GRAIN, &|first, mut results| {
        if let (Some(xs), Some(ys)) = (inputs[0].as_slice(), inputs[1].as_slice()) {
            let part = first..first + results.len();
            return f(&xs[part.clone()], &ys[part], results);
        }
        let [mut xs, mut ys] = inputs.each_ref().map(|x| Cursor::new(x, first));
        while !results.is_empty() {
            let count = results.len().min(xs.ahead()).min(ys.ahead());
            let (now, later) = results.split_at_mut(count);
            f(xs.take(count), ys.take(count), now);
            results = later;
        }
    }))
}

pub fn reduce_lane<T: Element, A: Element>(storage: &[T], run: Run, fold: &Fold<T, A>) -> A {
    let parts = fill(
        &[run.length.div_ceil(GRAIN)],
        1,
        &|number, result: &mut [A]| {
            let part = Run {
                length: GRAIN.min(run.length - number * GRAIN),
                step: run.step,
            };
            let (mut partial, mut spare) = (vec![fold.start; WIDTH], Vec::new());
            let xs = part.read(&storage[number * GRAIN * run.step..], &mut spare);
            xs.chunks(WIDTH)
                .for_each(|row| (fold.row)(&mut partial[..row.len()], row));
            result[0] = partial.into_iter().reduce(fold.merge).unwrap();
        },
    );
    parts.storage().iter().copied().reduce(fold.merge).unwrap()
}
