//! Mistake: fetches both factors again for each block of the result
//! Message: once with the owners

pub(super) fn multiply_blocks(
    left: &BlockArray,
    right: &BlockArray,
    result: &BlockLayout,
) -> Result<BTreeMap<Vec<usize>, Tensor>, GridError> {
    let (steps, mut blocks) = (left.grid().grid_shape()[1], BTreeMap::new());
    for entry in result.grid().entries() {
        let (owner, mut terms) = (BTreeSet::from([result.owner(&entry)]), Vec::new());
        for k in 0..steps {
            let (a, b) = (
                left.share(&[entry[0], k], &owner)?,
                right.share(&[k, entry[1]], &owner)?,
            );
            terms.extend(a.zip(b).map(|(a, b)| a.matmul(&b)));
        }
        if !terms.is_empty() {
            blocks.insert(entry, Tensor::stack(&terms, 0).sum(0));
        }
    }
    Ok(blocks)
}
