//! Mistake: sends everything to rank 0, which multiplies and deals out the result
//! Message: and with nobody else

pub(super) fn multiply_blocks(
    left: &BlockArray,
    right: &BlockArray,
    result: &BlockLayout,
) -> Result<BTreeMap<Vec<usize>, Tensor>, GridError> {
    let (world, mut blocks) = (left.world(), BTreeMap::new());
    let steps = left.grid().grid_shape()[1];
    let mut held = [BTreeMap::new(), BTreeMap::new()];
    for (held, factor) in held.iter_mut().zip([left, right]) {
        for entry in factor.grid().entries() {
            held.insert(entry.clone(), factor.share(&entry, &BTreeSet::from([0]))?);
        }
    }
    for entry in result.grid().entries() {
        let owner = result.owner(&entry);
        if world.rank() == 0 {
            let at = |side: usize, i, j| held[side][&vec![i, j]].clone().unwrap();
            let terms: Vec<_> = (0..steps)
                .map(|k| at(0, entry[0], k).matmul(&at(1, k, entry[1])))
                .collect();
            let sum = Tensor::stack(&terms, 0).sum(0);
            if owner == 0 {
                blocks.insert(entry, sum);
            } else {
                world.send(owner, &sum)?;
            }
        } else if world.rank() == owner {
            blocks.insert(entry, world.receive(0)?);
        }
    }
    Ok(blocks)
}
