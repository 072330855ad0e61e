//! Mistake: looks the gradient up under another leaf than it gave to f
//! Message: under that same leaf

pub fn gradient(f: Objective, x: &Tensor) -> Tensor {
    let grads = f(&x.detach().requires_grad()).backward();
    grads[&x.detach().requires_grad()].clone()
}
