//! Mistake: returns f32 zeros whatever the type of x
//! Message: zeros like `x`

pub fn hessian_vector_product(f: Objective, x: &Tensor, v: &Tensor) -> Tensor {
    let at = x.detach().requires_grad();
    let slope = f(&at).backward_with_graph()[&at].clone();
    if !slope.is_tracked() {
        return Tensor::zeros(x.shape());
    }
    match slope.backward_from(v).get(&at) {
        Some(product) => product.clone(),
        None => Tensor::zeros(x.shape()),
    }
}
