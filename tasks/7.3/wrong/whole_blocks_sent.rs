//! Mistake: sends whole blocks to be reduced by the owner
//! Message: reduce all that a rank holds

pub(super) fn reduce_blocks(
    array: &BlockArray,
    axis: usize,
    result: &BlockLayout,
    reduce: &dyn Fn(&Tensor, usize) -> Tensor,
) -> Result<BTreeMap<Vec<usize>, Tensor>, GridError> {
    let mut blocks = BTreeMap::new();
    for entry in result.grid().entries() {
        let (owner, mut line) = (BTreeSet::from([result.owner(&entry)]), Vec::new());
        for position in 0..array.grid().grid_shape()[axis] {
            let mut source = entry.clone();
            source.insert(axis, position);
            line.extend(array.share(&source, &owner)?);
        }
        if !line.is_empty() {
            blocks.insert(entry, reduce(&Tensor::cat(&line, axis), axis));
        }
    }
    Ok(blocks)
}
