//! Mistake: exchanges the point and the direction
//! Message: both taken at `x`

pub fn newton_step(f: Objective, x: &Tensor) -> Tensor {
    let slope = gradient(f, x);
    let s = conjugate_gradient(&|v| hessian_vector_product(f, v, x), &slope);
    x.detach() - s
}
