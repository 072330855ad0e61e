//! Mistake: changes only a copy of the velocity
//! Message: velocity is not stored

pub fn momentum_step(
    value: &Tensor,
    grad: &Tensor,
    velocity: &mut Tensor,
    rate: f64,
    momentum: f64,
) -> Tensor {
    let next = velocity.clone() * momentum + grad.detach();
    value.detach() - next * rate
}
