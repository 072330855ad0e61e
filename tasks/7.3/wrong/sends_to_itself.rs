//! Mistake: has the owner send to itself
//! Message: every send needs a receive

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
        for &rank in ranks {
            world.send(rank, block)?;
        }
        Ok(wanted.then(|| block.clone()))
    }
}
