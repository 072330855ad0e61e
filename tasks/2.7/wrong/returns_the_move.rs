//! Mistake: returns the move and not where it ends
//! Message: this is the move

pub fn newton_step(f: Objective, x: &Tensor) -> Tensor {
    let slope = gradient(f, x);
    let s = conjugate_gradient(&|v| hessian_vector_product(f, x, v), &slope);
    -s
}
