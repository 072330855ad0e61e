//! Mistake: leaves out a chunk in which the slice ends
//! Message: to that of its last

pub fn overlaps(chunk_shape: &[usize], slice: &[Range<usize>]) -> Vec<Overlap> {
    if slice.iter().any(Range::is_empty) {
        return Vec::new();
    }
    let axes = || slice.iter().zip(chunk_shape);
    let touched: Vec<_> = axes()
        .map(|(range, &step)| range.start / step..range.end / step)
        .collect();
    let overlap = |chunk: Vec<usize>| {
        let (mut in_chunk, mut in_slice) = (Vec::new(), Vec::new());
        for ((range, &step), position) in axes().zip(&chunk) {
            let origin = position * step;
            let start = range.start.max(origin);
            let end = origin + step.min(range.end - origin);
            in_chunk.push(start - origin..end - origin);
            in_slice.push(start - range.start..end - range.start);
        }
        Overlap {
            chunk,
            in_chunk,
            in_slice,
        }
    };
    indices_in(&touched).map(overlap).collect()
}
