//! Mistake: has rank 0 receive all, sum, and send it back
//! Message: too much traffic

pub fn ring_all_reduce(world: &dyn Communicator, tensor: &Tensor) -> Result<Tensor, GridError> {
    if world.rank() > 0 {
        world.send(0, tensor)?;
        return world.receive(0);
    }
    let mut sum = tensor.clone();
    for from in 1..world.ranks() {
        sum = sum + world.receive(from)?;
    }
    for to in 1..world.ranks() {
        world.send(to, &sum)?;
    }
    Ok(sum)
}
