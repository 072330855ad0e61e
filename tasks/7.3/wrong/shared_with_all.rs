//! Mistake: sends the block to every rank
//! Message: to each of the ranks but itself

impl BlockArray<'_> {
    pub fn share(
        &self,
        entry: &[usize],
        ranks: &BTreeSet<usize>,
    ) -> Result<Option<Tensor>, GridError> {
        let world = self.world();
        let wanted = ranks.contains(&world.rank());
        let Some(block) = self.block(entry) else {
            let owner = self.layout().owner(entry);
            return Ok(Some(world.receive(owner)?).filter(|_| wanted));
        };
        for rank in (0..world.ranks()).filter(|&rank| rank != world.rank()) {
            world.send(rank, block)?;
        }
        Ok(wanted.then(|| block.clone()))
    }
}
