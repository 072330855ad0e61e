//! Mistake: broadcasts only the parameters
//! Message: buffers and frozen parameters count too

pub fn broadcast_weights(
    world: &dyn Communicator,
    model: &dyn Module<Tensor>,
) -> Result<(), GridError> {
    for parameter in model.parameters() {
        parameter.set(world.broadcast(0, &parameter.value())?);
    }
    Ok(())
}
