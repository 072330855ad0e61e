//! Mistake: takes a small gradient to be 0.
//! Message: use no threshold

pub fn newton_step(f: Objective, x: &Tensor) -> Tensor {
    let slope = gradient(f, x);
    if slope.abs().sum_all().item() < 1e-6 {
        return x.detach();
    }
    x.detach() - conjugate_gradient(&|v: &Tensor| hessian_vector_product(f, x, v), &slope)
}
