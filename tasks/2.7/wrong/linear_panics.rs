//! Mistake: runs backward from a constant gradient
//! Message: is a constant, which is not tracked

pub fn hessian_vector_product(f: Objective, x: &Tensor, v: &Tensor) -> Tensor {
    let at = x.detach().requires_grad();
    let slope = f(&at).backward_with_graph()[&at].clone();
    slope.backward_from(v)[&at].clone()
}
