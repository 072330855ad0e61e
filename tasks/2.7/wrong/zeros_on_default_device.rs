//! Mistake: makes zeros of the right type, but on the default device.
//! Message: go on the default device

pub fn hessian_vector_product(f: Objective, x: &Tensor, v: &Tensor) -> Tensor {
    let leaf = x.detach().requires_grad();
    let zeros = Tensor::zeros(x.shape()).to_dtype(x.dtype());
    let along_v = (&f(&leaf).backward_with_graph()[&leaf] * v.detach()).sum_all();
    if !along_v.is_tracked() {
        return zeros;
    }
    along_v.backward().get(&leaf).cloned().unwrap_or(zeros)
}
