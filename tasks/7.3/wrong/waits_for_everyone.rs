//! Mistake: receives from ranks that have nothing to send
//! Message: every send needs a receive

pub(super) fn reduce_blocks(
    array: &BlockArray,
    axis: usize,
    result: &BlockLayout,
    reduce: &dyn Fn(&Tensor, usize) -> Tensor,
) -> Result<BTreeMap<Vec<usize>, Tensor>, GridError> {
    let (world, mut blocks) = (array.world(), BTreeMap::new());
    let combine = |partials: &[Tensor]| reduce(&Tensor::stack(partials, 0), 0);
    for entry in result.grid().entries() {
        let (mut holders, mut partials) = (BTreeSet::new(), Vec::new());
        for position in 0..array.grid().grid_shape()[axis] {
            let mut source = entry.clone();
            source.insert(axis, position);
            holders.insert(array.layout().owner(&source));
            partials.extend(array.block(&source).map(|block| reduce(block, axis)));
        }
        let owner = result.owner(&entry);
        if owner == world.rank() {
            for holder in (0..world.ranks()).filter(|&holder| holder != owner) {
                partials.push(world.receive(holder)?);
            }
            blocks.insert(entry, combine(&partials));
        } else if !partials.is_empty() {
            world.send(owner, &combine(&partials))?;
        }
    }
    Ok(blocks)
}
