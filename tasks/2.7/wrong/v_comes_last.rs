//! Mistake: differentiates the sum of the gradient, and then multiplies by v
//! Message: weighed by `v` and then differentiated

pub fn hessian_vector_product(f: Objective, x: &Tensor, v: &Tensor) -> Tensor {
    let at = x.detach().requires_grad();
    let slope = f(&at).backward_with_graph()[&at].clone();
    &slope.sum_all().backward()[&at] * v.detach()
}
