//! Mistake: returns the block on its owner, asked for or not
//! Message: only those ranks return the block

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
            return wanted.then(|| world.receive(owner)).transpose();
        };
        for &rank in ranks.iter().filter(|&&rank| rank != world.rank()) {
            world.send(rank, block)?;
        }
        Ok(Some(block.clone()))
    }
}
