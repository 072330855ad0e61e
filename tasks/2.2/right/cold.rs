//! Written by a model from the book alone, with no sight of the reference.

fn shape_broadcast(left: &[usize], right: &[usize]) -> Result<Vec<usize>, IndexingError> {
    let dims = left.len().max(right.len());
    let pad = |shape: &[usize]| {
        let mut padded = shape.to_vec();
        while padded.len() < dims {
            padded.insert(0, 1);
        }
        padded
    };
    let mut result = Vec::new();
    for (a, b) in pad(left).into_iter().zip(pad(right)) {
        if a == b || b == 1 {
            result.push(a);
        } else if a == 1 {
            result.push(b);
        } else {
            return Err(IndexingError::CannotBroadcast {
                left: left.to_vec(),
                right: right.to_vec(),
            });
        }
    }
    Ok(result)
}

fn broadcast_index(big_index: &[usize], shape: &[usize], index: &mut [usize]) {
    let extra = big_index.len() - shape.len();
    for axis in 0..shape.len() {
        index[axis] = if shape[axis] == 1 {
            0
        } else {
            big_index[axis + extra]
        };
    }
}
