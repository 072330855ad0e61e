//! Mistake: lets the gradient flow into v when it is x
//! Message: `v` was differentiated too

pub fn hessian_vector_product(f: Objective, x: &Tensor, v: &Tensor) -> Tensor {
    let at = x.clone().requires_grad();
    let slope = f(&at).backward_with_graph()[&at].clone();
    (slope * v).sum_all().backward()[&at].clone()
}
