//! Mistake: leaves out a last piece that is short
//! Message: those that are left

pub fn fill<T: Element>(
    shape: &[usize],
    piece: usize,
    work: &(dyn Fn(usize, &mut [T]) + Sync),
) -> TensorData<T> {
    let mut results = vec![T::default(); shape.iter().product()];
    if results.len() > piece {
        let pieces = results.par_chunks_exact_mut(piece).enumerate();
        pieces.for_each(|(number, results)| work(number * piece, results));
    } else if !results.is_empty() {
        work(0, &mut results);
    }
    TensorData::new(results, shape).expect("there is one result for each place")
}
