//! Mistake: takes a tracked gradient to depend on x
//! Message: can be tracked and still not depend

pub fn hessian_vector_product(f: Objective, x: &Tensor, v: &Tensor) -> Tensor {
    let at = x.detach().requires_grad();
    let slope = f(&at).backward_with_graph()[&at].clone();
    if !slope.is_tracked() {
        return x.zeros_like();
    }
    slope.backward_from(v)[&at].clone()
}
