//! Written by a model from the book alone, with no sight of the reference.

impl BlockArray {
    fn share(&self, entry: &[usize], ranks: &BTreeSet<usize>) -> Result<Option<Tensor>, GridError> {
        let world = self.world();
        let (me, owner) = (world.rank(), self.layout().owner(entry));
        if me == owner {
            let block = self.block(entry).unwrap();
            for &rank in ranks {
                if rank != me {
                    world.send(rank, block)?;
                }
            }
            Ok(ranks.contains(&me).then(|| block.clone()))
        } else if ranks.contains(&me) {
            Ok(Some(world.receive(owner)?))
        } else {
            Ok(None)
        }
    }
}

fn reduce_blocks(
    array: &BlockArray,
    axis: usize,
    result: &BlockLayout,
    reduce: &dyn Fn(&Tensor, usize) -> Tensor,
) -> Result<BTreeMap<Vec<usize>, Tensor>, GridError> {
    let world = array.world();
    let me = world.rank();
    let mut blocks = BTreeMap::new();
    for entry in result.grid().entries() {
        let owner = result.owner(&entry);
        let mut holders = BTreeSet::new();
        let mut mine = Vec::new();
        for k in 0..array.grid().grid_shape()[axis] {
            let mut source = entry.clone();
            source.insert(axis, k);
            holders.insert(array.layout().owner(&source));
            if let Some(block) = array.block(&source) {
                mine.push(reduce(block, axis));
            }
        }
        if me == owner {
            for &rank in &holders {
                if rank != me {
                    mine.push(world.receive(rank)?);
                }
            }
            blocks.insert(entry, reduce(&Tensor::stack(&mine, 0), 0));
        } else if !mine.is_empty() {
            world.send(owner, &reduce(&Tensor::stack(&mine, 0), 0))?;
        }
    }
    Ok(blocks)
}

fn multiply_blocks(
    left: &BlockArray,
    right: &BlockArray,
    result: &BlockLayout,
) -> Result<BTreeMap<Vec<usize>, Tensor>, GridError> {
    let me = left.world().rank();
    let counts = result.grid().grid_shape();
    let (rows, columns) = (counts[0], counts[1]);
    let mut blocks: BTreeMap<Vec<usize>, Tensor> = BTreeMap::new();
    for k in 0..left.grid().grid_shape()[1] {
        let (mut lefts, mut rights) = (Vec::new(), Vec::new());
        for i in 0..rows {
            let ranks = (0..columns).map(|j| result.owner(&[i, j])).collect();
            lefts.push(left.share(&[i, k], &ranks)?);
        }
        for j in 0..columns {
            let ranks = (0..rows).map(|i| result.owner(&[i, j])).collect();
            rights.push(right.share(&[k, j], &ranks)?);
        }
        for entry in result.grid().entries() {
            if result.owner(&entry) == me {
                let term = lefts[entry[0]]
                    .as_ref()
                    .unwrap()
                    .matmul(rights[entry[1]].as_ref().unwrap());
                let sum = match blocks.remove(&entry) {
                    Some(old) => old + term,
                    None => term,
                };
                blocks.insert(entry, sum);
            }
        }
    }
    Ok(blocks)
}
