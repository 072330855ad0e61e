//! Mistake: passes whole vectors round the ring
//! Message: too much traffic

pub fn reduce_scatter(world: &dyn Communicator, vector: &Tensor) -> Result<Tensor, GridError> {
    let (rank, ranks) = (world.rank(), world.ranks());
    let mut sum = vector.clone();
    for _ in 1..ranks {
        sum = world.send_receive((rank + 1) % ranks, &sum, (rank + ranks - 1) % ranks)? + vector;
    }
    let mine = shard(vector.size(), rank, ranks);
    Ok(sum.narrow(0, mine.start, mine.len()))
}
