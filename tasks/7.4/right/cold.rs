//! Written by a model from the book alone, with no sight of the reference.

fn shard(length: usize, rank: usize, ranks: usize) -> Range<usize> {
    let (each, extra) = (length / ranks, length % ranks);
    let start = rank * each + rank.min(extra);
    start..start + each + usize::from(rank < extra)
}

fn reduce_scatter(world: &dyn Communicator, vector: &Tensor) -> Result<Tensor, GridError> {
    let (rank, ranks) = (world.rank(), world.ranks());
    let (next, previous) = ((rank + 1) % ranks, (rank + ranks - 1) % ranks);
    let part = |owner: usize| {
        let range = shard(vector.size(), owner, ranks);
        vector.narrow(0, range.start, range.len())
    };
    let mut held = part(previous);
    for step in 1..ranks {
        held = world.send_receive(next, &held, previous)? + part((previous + ranks - step) % ranks);
    }
    Ok(held)
}

fn all_gather(world: &dyn Communicator, vector: &Tensor) -> Result<Tensor, GridError> {
    let (rank, ranks) = (world.rank(), world.ranks());
    let (next, previous) = ((rank + 1) % ranks, (rank + ranks - 1) % ranks);
    let mut parts = vec![vector.clone(); ranks];
    let mut held = vector.clone();
    for step in 1..ranks {
        held = world.send_receive(next, &held, previous)?;
        parts[(rank + ranks - step) % ranks] = held.clone();
    }
    Ok(Tensor::cat(&parts, 0))
}
