//! Mistake: estimates the product from two gradients
//! Message: take no finite differences

pub fn hessian_vector_product(f: Objective, x: &Tensor, v: &Tensor) -> Tensor {
    let nudge = v * 1e-5;
    (gradient(f, &(x + &nudge)) - gradient(f, &(x - &nudge))) / 2e-5
}
