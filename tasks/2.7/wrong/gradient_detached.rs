//! Mistake: runs the first pass without recording it
//! Message: gradient is detached from the graph

pub fn hessian_vector_product(f: Objective, x: &Tensor, v: &Tensor) -> Tensor {
    let at = x.detach().requires_grad();
    let slope = f(&at).backward()[&at].clone();
    if !slope.is_tracked() {
        return x.zeros_like();
    }
    match slope.backward_from(v).get(&at) {
        Some(product) => product.clone(),
        None => x.zeros_like(),
    }
}
