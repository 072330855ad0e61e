//! Mistake: throws away what the broadcast returns
//! Message: the ranks start from different weights

pub fn broadcast_weights(
    world: &dyn Communicator,
    model: &dyn Module<Tensor>,
) -> Result<(), GridError> {
    let mut state = model.state_dict();
    for tensor in state.values_mut() {
        world.broadcast(0, tensor)?;
    }
    Ok(model.load_state_dict(&state)?)
}
