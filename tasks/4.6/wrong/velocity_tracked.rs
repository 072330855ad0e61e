//! Mistake: detaches only its result
//! Message: the velocity is tracked

pub fn momentum_step(
    value: &Tensor,
    grad: &Tensor,
    velocity: &mut Tensor,
    rate: f64,
    momentum: f64,
) -> Tensor {
    let next = velocity.clone() * momentum + grad;
    *velocity = next.clone();
    (value - next * rate).detach()
}
