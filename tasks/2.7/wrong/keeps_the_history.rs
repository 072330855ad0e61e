//! Mistake: does not detach x
//! Message: `detach` first

pub fn gradient(f: Objective, x: &Tensor) -> Tensor {
    let at = x.clone().requires_grad();
    f(&at).backward()[&at].clone()
}
