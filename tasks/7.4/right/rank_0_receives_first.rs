//! Breaks the circle of waiting by having rank 0 receive first, and keeps a list of shards.

pub fn reduce_scatter(world: &dyn Communicator, vector: &Tensor) -> Result<Tensor, GridError> {
    let (rank, ranks) = (world.rank(), world.ranks());
    let (next, previous) = ((rank + 1) % ranks, (rank + ranks - 1) % ranks);
    let ranges = (0..ranks).map(|owner| shard(vector.size(), owner, ranks));
    let mut parts: Vec<_> = ranges
        .map(|range| vector.slice(0, range.start, range.end, 1))
        .collect();
    let mut at = previous;
    while at != rank {
        let arrived = if rank == 0 {
            let arrived = world.receive(previous)?;
            world.send(next, &parts[at])?;
            arrived
        } else {
            world.send(next, &parts[at])?;
            world.receive(previous)?
        };
        at = (at + ranks - 1) % ranks;
        parts[at] = &parts[at] + arrived;
    }
    Ok(parts.swap_remove(rank))
}
