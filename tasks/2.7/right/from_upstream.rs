//! Starts the second pass from `v` with `backward_from`, and solves for the move itself.

pub fn gradient(f: Objective, x: &Tensor) -> Tensor {
    let at = x.detach().requires_grad();
    let value = f(&at);
    let grads = value.backward();
    grads.get(&at).unwrap().detach()
}

pub fn hessian_vector_product(f: Objective, x: &Tensor, v: &Tensor) -> Tensor {
    let at = x.detach().requires_grad();
    let slope = f(&at).backward_with_graph()[&at].clone();
    if !slope.is_tracked() {
        return x.zeros_like();
    }
    match slope.backward_from(v).get(&at) {
        Some(product) => product.clone(),
        None => x.zeros_like(),
    }
}

pub fn newton_step(f: Objective, x: &Tensor) -> Tensor {
    let downhill = -gradient(f, x);
    let times_hessian = |v: &Tensor| hessian_vector_product(f, x, v);
    (x + conjugate_gradient(&times_hessian, &downhill)).detach()
}
