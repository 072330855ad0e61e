//! Mistake: moves before it updates the velocity
//! Message: update the velocity first

pub fn momentum_step(
    value: &Tensor,
    grad: &Tensor,
    velocity: &mut Tensor,
    rate: f64,
    momentum: f64,
) -> Tensor {
    let next = velocity.clone() * momentum + grad.detach();
    let old = std::mem::replace(velocity, next);
    value.detach() - old * rate
}
