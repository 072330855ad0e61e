//! Written by a model from the book alone, with no sight of the reference.

fn hessian_vector_product(f: Objective, x: &Tensor, v: &Tensor) -> Tensor {
    let leaf = x.detach().requires_grad();
    let g = f(&leaf).backward_with_graph()[&leaf].clone();
    let slope = (g * v.detach()).sum_all();
    if !slope.is_tracked() {
        return x.zeros_like();
    }
    match slope.backward().get(&leaf) {
        Some(product) => product.clone(),
        None => x.zeros_like(),
    }
}

fn newton_step(f: Objective, x: &Tensor) -> Tensor {
    let g = gradient(f, x);
    let s = conjugate_gradient(&|v: &Tensor| hessian_vector_product(f, x, v), &g);
    x.detach() - s
}
