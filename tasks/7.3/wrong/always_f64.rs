//! Mistake: starts each sum from zeros of f64
//! Message: zeros of a fixed type

pub(super) fn multiply_blocks(
    left: &BlockArray,
    right: &BlockArray,
    result: &BlockLayout,
) -> Result<BTreeMap<Vec<usize>, Tensor>, GridError> {
    let counts = result.grid().grid_shape();
    let mut row_owners = vec![BTreeSet::new(); counts[0]];
    let mut column_owners = vec![BTreeSet::new(); counts[1]];
    let mut mine = Vec::new();
    for entry in result.grid().entries() {
        let owner = result.owner(&entry);
        row_owners[entry[0]].insert(owner);
        column_owners[entry[1]].insert(owner);
        if owner == left.world().rank() {
            mine.push(entry);
        }
    }
    let mut blocks = BTreeMap::new();
    for k in 0..left.grid().grid_shape()[1] {
        let (mut from_left, mut from_right) = (Vec::new(), Vec::new());
        for (i, owners) in row_owners.iter().enumerate() {
            from_left.push(left.share(&[i, k], owners)?);
        }
        for (j, owners) in column_owners.iter().enumerate() {
            from_right.push(right.share(&[k, j], owners)?);
        }
        for entry in &mine {
            let factors = [&from_left[entry[0]], &from_right[entry[1]]];
            let [a, b] = factors.map(|block| block.as_ref().expect("it was shared with this rank"));
            let sum = match blocks.remove(entry) {
                Some(earlier) => earlier + a.matmul(b),
                None => Tensor::zeros(()).to_dtype(crate::tensor_ops::DType::F64) + a.matmul(b),
            };
            blocks.insert(entry.clone(), sum);
        }
    }
    Ok(blocks)
}
