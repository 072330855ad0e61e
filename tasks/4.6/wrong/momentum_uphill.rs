//! Mistake: adds the move
//! Message: goes uphill

pub fn momentum_step(
    value: &Tensor,
    grad: &Tensor,
    velocity: &mut Tensor,
    rate: f64,
    momentum: f64,
) -> Tensor {
    let next = velocity.clone() * momentum + grad.detach();
    *velocity = next.clone();
    value.detach() + next * rate
}
