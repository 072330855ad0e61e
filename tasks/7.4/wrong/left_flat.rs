//! Mistake: returns the sum as a vector
//! Message: give the result its shape again

pub fn ring_all_reduce(world: &dyn Communicator, tensor: &Tensor) -> Result<Tensor, GridError> {
    let mine = reduce_scatter(world, &tensor.reshape([tensor.size()]))?;
    Ok(all_gather(world, &mine)?)
}
