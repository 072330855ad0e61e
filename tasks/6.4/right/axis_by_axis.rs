//! Uses plain loops, grows the overlaps an axis at a time, and multiplies up to the limit.

pub fn chunk_counts(shape: &[usize], chunk_shape: &[usize]) -> Vec<usize> {
    let mut counts = vec![0; shape.len()];
    for axis in 0..shape.len() {
        if shape[axis] > 0 {
            counts[axis] = (shape[axis] - 1) / chunk_shape[axis] + 1;
        }
    }
    counts
}

pub fn chunk_region(shape: &[usize], chunk_shape: &[usize], chunk: &[usize]) -> Vec<Range<usize>> {
    let mut region = Vec::new();
    for (axis, &side) in chunk_shape.iter().enumerate() {
        region.push(chunk[axis] * side..shape[axis].min((chunk[axis] + 1) * side));
    }
    region
}

pub fn overlaps(chunk_shape: &[usize], slice: &[Range<usize>]) -> Vec<Overlap> {
    let mut found = vec![Overlap {
        chunk: Vec::new(),
        in_chunk: Vec::new(),
        in_slice: Vec::new(),
    }];
    for (range, &side) in slice.iter().zip(chunk_shape) {
        for outer in std::mem::take(&mut found) {
            let mut at = range.start;
            while at < range.end {
                let (mut part, length) = (outer.clone(), (side - at % side).min(range.end - at));
                part.chunk.push(at / side);
                part.in_chunk.push(at % side..at % side + length);
                part.in_slice
                    .push(at - range.start..at - range.start + length);
                found.push(part);
                at += length;
            }
        }
    }
    found
}

pub fn largest_slab(shape: &[usize], limit: usize) -> Vec<usize> {
    let (mut slab, mut size) = (vec![1; shape.len()], 1);
    for axis in (0..shape.len()).rev() {
        let length = shape[axis].max(1);
        if size * length > limit {
            slab[axis] = limit / size;
            break;
        }
        slab[axis] = length;
        size *= length;
    }
    slab
}

pub fn evened(shape: &[usize], chunk_shape: &[usize]) -> Vec<usize> {
    let even = |(length, side): (&usize, &usize)| {
        let last = length.saturating_sub(1);
        last / (last / side + 1) + 1
    };
    shape.iter().zip(chunk_shape).map(even).collect()
}
