//! Mistake: remembers moves, and not gradients
//! Message: rate is mixed into the velocity

pub fn momentum_step(
    value: &Tensor,
    grad: &Tensor,
    velocity: &mut Tensor,
    rate: f64,
    momentum: f64,
) -> Tensor {
    let next = velocity.clone() * momentum + grad.detach() * rate;
    *velocity = next.clone();
    value.detach() - next
}
