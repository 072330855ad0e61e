//! Mistake: calls `work` on an array with no elements
//! Message: there are no pieces

pub fn fill<T: Element>(
    shape: &[usize],
    piece: usize,
    work: &(dyn Fn(usize, &mut [T]) + Sync),
) -> TensorData<T> {
    let mut results = vec![T::default(); shape.iter().product()];
    if results.len() > piece {
        let pieces = results.par_chunks_mut(piece).enumerate();
        pieces.for_each(|(number, results)| work(number * piece, results));
    } else {
        work(0, &mut results);
    }
    TensorData::new(results, shape).expect("there is one result for each place")
}
