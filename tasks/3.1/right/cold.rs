//! Written by a model from the book alone, with no sight of the reference.

fn longest_run(shape: &[usize], strides: &[usize]) -> Run {
    let mut run = Run { length: 1, step: 1 };
    for (&size, &stride) in shape.iter().zip(strides).rev() {
        if size == 1 {
            continue;
        }
        if run.length == 1 {
            run = Run {
                length: size,
                step: stride,
            };
        } else if stride == run.length * run.step {
            run.length *= size;
        } else {
            break;
        }
    }
    run
}

fn fill<T: Element>(
    shape: &[usize],
    piece: usize,
    work: &(dyn Fn(usize, &mut [T]) + Sync),
) -> TensorData<T> {
    let size: usize = shape.iter().product();
    let mut storage = vec![T::default(); size];
    if size > 0 {
        storage
            .par_chunks_mut(piece)
            .enumerate()
            .for_each(|(number, results)| work(number * piece, results));
    }
    TensorData::new(storage, shape).unwrap()
}

fn map<T: Element, U: Element>(x: &TensorData<T>, f: &MapRun<T, U>) -> TensorData<U> {
    fill(x.shape(), GRAIN, &|first, results| {
        let mut cursor = Cursor::new(x, first);
        let mut done = 0;
        while done < results.len() {
            let count = cursor.ahead().min(results.len() - done);
            f(cursor.take(count), &mut results[done..done + count]);
            done += count;
        }
    })
}

fn zip<T: Element, U: Element>(
    left: &TensorData<T>,
    right: &TensorData<T>,
    f: &ZipRun<T, U>,
) -> Result<TensorData<U>, IndexingError> {
    let shape = shape_broadcast(left.shape(), right.shape())?;
    let left = left.expand(&shape)?;
    let right = right.expand(&shape)?;
    Ok(fill(&shape, GRAIN, &|first, results| {
        let mut a = Cursor::new(&left, first);
        let mut b = Cursor::new(&right, first);
        let mut done = 0;
        while done < results.len() {
            let count = a.ahead().min(b.ahead()).min(results.len() - done);
            f(
                a.take(count),
                b.take(count),
                &mut results[done..done + count],
            );
            done += count;
        }
    }))
}

fn reduce_rows<T: Element, A: Element>(
    x: &TensorData<T>,
    axis: usize,
    fold: &Fold<T, A>,
) -> TensorData<A> {
    let length = x.shape()[axis];
    let stride = x.strides()[axis];
    let top = x.slice(axis, 0..1, 1).unwrap();
    let piece = (GRAIN / length).max(4 * WIDTH);
    fill(top.shape(), piece, &|first, results| {
        results.fill(fold.start);
        let mut cursor = Cursor::new(&top, first);
        let mut done = 0;
        while done < results.len() {
            let count = cursor.ahead().min(results.len() - done);
            for i in 0..length {
                (fold.row)(
                    &mut results[done..done + count],
                    cursor.peek(i * stride, count),
                );
            }
            cursor.skip(count);
            done += count;
        }
    })
}

fn reduce_lane<T: Element, A: Element>(storage: &[T], run: Run, fold: &Fold<T, A>) -> A {
    if run.length > GRAIN {
        let half = run.length / 2;
        let (a, b) = rayon::join(
            || {
                reduce_lane(
                    storage,
                    Run {
                        length: half,
                        step: run.step,
                    },
                    fold,
                )
            },
            || {
                reduce_lane(
                    &storage[half * run.step..],
                    Run {
                        length: run.length - half,
                        step: run.step,
                    },
                    fold,
                )
            },
        );
        return (fold.merge)(a, b);
    }
    let mut spare = Vec::new();
    let mut partial = [fold.start; WIDTH];
    for row in run.read(storage, &mut spare).chunks(WIDTH) {
        (fold.row)(&mut partial, row);
    }
    let mut total = fold.start;
    for p in partial {
        total = (fold.merge)(total, p);
    }
    total
}
