//! Mistake: subtracts the gradient
//! Message: no use of the Hessian

pub fn newton_step(f: Objective, x: &Tensor) -> Tensor {
    x.detach() - gradient(f, x)
}
