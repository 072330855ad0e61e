//! Written by a model from the book alone, with no sight of the reference.

fn chunk_counts(shape: &[usize], chunk_shape: &[usize]) -> Vec<usize> {
    shape
        .iter()
        .zip(chunk_shape)
        .map(|(&n, &c)| if n == 0 { 0 } else { n.div_ceil(c) })
        .collect()
}

fn chunk_region(shape: &[usize], chunk_shape: &[usize], chunk: &[usize]) -> Vec<Range<usize>> {
    (0..shape.len())
        .map(|i| chunk[i] * chunk_shape[i]..((chunk[i] + 1) * chunk_shape[i]).min(shape[i]))
        .collect()
}

fn overlaps(chunk_shape: &[usize], slice: &[Range<usize>]) -> Vec<Overlap> {
    if slice.iter().any(|r| r.is_empty()) {
        return Vec::new();
    }
    let touched: Vec<Range<usize>> = slice
        .iter()
        .zip(chunk_shape)
        .map(|(r, &c)| r.start / c..(r.end - 1) / c + 1)
        .collect();
    let mut result = Vec::new();
    for chunk in indices_in(&touched) {
        let (mut in_chunk, mut in_slice) = (Vec::new(), Vec::new());
        for i in 0..slice.len() {
            let corner = chunk[i] * chunk_shape[i];
            let start = corner.max(slice[i].start);
            let end = (corner + chunk_shape[i]).min(slice[i].end);
            in_chunk.push(start - corner..end - corner);
            in_slice.push(start - slice[i].start..end - slice[i].start);
        }
        result.push(Overlap {
            chunk,
            in_chunk,
            in_slice,
        });
    }
    result
}

fn largest_slab(shape: &[usize], limit: usize) -> Vec<usize> {
    let mut slab = vec![1; shape.len()];
    let mut room = limit;
    for i in (0..shape.len()).rev() {
        slab[i] = shape[i].max(1).min(room);
        room /= slab[i];
    }
    slab
}

fn evened(shape: &[usize], chunk_shape: &[usize]) -> Vec<usize> {
    let counts = super::chunk_counts(shape, chunk_shape);
    shape
        .iter()
        .zip(counts)
        .map(|(&n, k)| if n == 0 { 1 } else { n.div_ceil(k) })
        .collect()
}
