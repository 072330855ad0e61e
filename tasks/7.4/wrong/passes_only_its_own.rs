//! Mistake: sends its own shard in place of the running sum
//! Message: must pass through every rank

pub fn reduce_scatter(world: &dyn Communicator, vector: &Tensor) -> Result<Tensor, GridError> {
    let (rank, ranks) = (world.rank(), world.ranks());
    let behind = |steps: usize| (rank + ranks - steps) % ranks;
    let part = |owner: usize| {
        let range = shard(vector.size(), owner, ranks);
        vector.narrow(0, range.start, range.len())
    };
    // A shard starts just past its owner, so that it has been round every rank when it gets there.
    let mut sum = part(behind(1));
    for steps in 2..=ranks {
        sum = world.send_receive((rank + 1) % ranks, &part(behind(steps - 1)), behind(1))?
            + part(behind(steps));
    }
    Ok(sum)
}
