//! Mistake: scales the gradient as Adam does
//! Message: to be added whole

pub fn momentum_step(
    value: &Tensor,
    grad: &Tensor,
    velocity: &mut Tensor,
    rate: f64,
    momentum: f64,
) -> Tensor {
    let next = velocity.clone() * momentum + grad.detach() * (1.0 - momentum);
    *velocity = next.clone();
    value.detach() - next * rate
}
