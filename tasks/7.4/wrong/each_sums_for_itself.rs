//! Mistake: has each rank add up all the tensors in its own order
//! Message: Sum each shard once

pub fn ring_all_reduce(world: &dyn Communicator, tensor: &Tensor) -> Result<Tensor, GridError> {
    let (rank, ranks) = (world.rank(), world.ranks());
    let (mut sum, mut newest) = (tensor.clone(), tensor.clone());
    for _ in 1..ranks {
        newest = world.send_receive((rank + 1) % ranks, &newest, (rank + ranks - 1) % ranks)?;
        sum = sum + &newest;
    }
    Ok(sum)
}
