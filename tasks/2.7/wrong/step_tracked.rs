//! Mistake: subtracts from x with its history
//! Message: a result keeps a history

pub fn newton_step(f: Objective, x: &Tensor) -> Tensor {
    let slope = gradient(f, x);
    let s = conjugate_gradient(&|v| hessian_vector_product(f, x, v), &slope);
    x - s
}
