//! Mistake: goes all the way round the ring
//! Message: too much traffic

pub fn all_gather(world: &dyn Communicator, vector: &Tensor) -> Result<Tensor, GridError> {
    let (rank, ranks) = (world.rank(), world.ranks());
    let behind = |steps: usize| (rank + ranks - steps) % ranks;
    let mut parts = vec![vector.clone(); ranks];
    for steps in 1..=ranks {
        let newest = &parts[behind(steps - 1)];
        parts[behind(steps)] = world.send_receive((rank + 1) % ranks, newest, behind(1))?;
    }
    Ok(Tensor::cat(&parts, 0))
}
