//! Mistake: broadcasts from the last rank
//! Message: from rank 0

pub fn broadcast_weights(
    world: &dyn Communicator,
    model: &dyn Module<Tensor>,
) -> Result<(), GridError> {
    let mut state = model.state_dict();
    for tensor in state.values_mut() {
        *tensor = world.broadcast(world.ranks() - 1, tensor)?;
    }
    Ok(model.load_state_dict(&state)?)
}
