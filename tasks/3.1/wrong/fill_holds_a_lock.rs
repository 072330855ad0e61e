//! Mistake: holds a lock while it works on a piece
//! Message: take turns

pub fn fill<T: Element>(
    shape: &[usize],
    piece: usize,
    work: &(dyn Fn(usize, &mut [T]) + Sync),
) -> TensorData<T> {
    let mut results = vec![T::default(); shape.iter().product()];
    if results.len() > piece {
        let pieces = results.par_chunks_mut(piece).enumerate();
        let lock = std::sync::Mutex::new(());
        pieces.for_each(|(number, results)| {
            let _held = lock.lock().unwrap();
            work(number * piece, results)
        });
    } else if !results.is_empty() {
        work(0, &mut results);
    }
    TensorData::new(results, shape).expect("there is one result for each place")
}
