//! Mistake: adds the solution
//! Message: goes uphill

pub fn newton_step(f: Objective, x: &Tensor) -> Tensor {
    let slope = gradient(f, x);
    let s = conjugate_gradient(&|v| hessian_vector_product(f, x, v), &slope);
    x.detach() + s
}
