//! Joins a rank's blocks before reducing them, and finds who needs a block as it comes to it.

pub(super) fn reduce_blocks(
    array: &BlockArray,
    axis: usize,
    result: &BlockLayout,
    reduce: &dyn Fn(&Tensor, usize) -> Tensor,
) -> Result<BTreeMap<Vec<usize>, Tensor>, GridError> {
    let (world, mut blocks) = (array.world(), BTreeMap::new());
    for entry in result.grid().entries() {
        let owner = result.owner(&entry);
        let mut total: Option<Tensor> = None;
        let line: Vec<Vec<usize>> = (0..array.grid().grid_shape()[axis])
            .map(|i| [&entry[..axis], &[i], &entry[axis..]].concat())
            .collect();
        for rank in (0..world.ranks()).rev() {
            if !line
                .iter()
                .any(|source| array.layout().owner(source) == rank)
            {
                continue;
            }
            let partial = if rank == world.rank() {
                let held: Vec<&Tensor> = line
                    .iter()
                    .filter_map(|source| array.block(source))
                    .collect();
                reduce(&Tensor::cat(&held, axis), axis)
            } else if owner == world.rank() {
                world.receive(rank)?
            } else {
                continue;
            };
            if owner != world.rank() {
                world.send(owner, &partial)?;
            } else if let Some(earlier) = total {
                total = Some(reduce(&Tensor::stack(&[earlier, partial], -1), entry.len()));
            } else {
                total = Some(partial);
            }
        }
        blocks.extend(total.map(|total| (entry, total)));
    }
    Ok(blocks)
}

pub(super) fn multiply_blocks(
    left: &BlockArray,
    right: &BlockArray,
    result: &BlockLayout,
) -> Result<BTreeMap<Vec<usize>, Tensor>, GridError> {
    let counts = result.grid().grid_shape();
    let mut blocks: BTreeMap<Vec<usize>, Tensor> = BTreeMap::new();
    for k in (0..right.grid().grid_shape()[0]).rev() {
        let mut row = Vec::new();
        for j in 0..counts[1] {
            let owners = (0..counts[0]).map(|i| result.owner(&[i, j])).collect();
            row.push(right.share(&[k, j], &owners)?);
        }
        for i in 0..counts[0] {
            let owners = (0..counts[1]).map(|j| result.owner(&[i, j])).collect();
            let a = left.share(&[i, k], &owners)?;
            for j in (0..counts[1]).filter(|&j| result.owner(&[i, j]) == left.world().rank()) {
                let term = a.as_ref().unwrap().matmul(row[j].as_ref().unwrap());
                blocks
                    .entry(vec![i, j])
                    .and_modify(|sum| *sum = &*sum + &term)
                    .or_insert(term);
            }
        }
    }
    Ok(blocks)
}
