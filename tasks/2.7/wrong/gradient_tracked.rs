//! Mistake: keeps the graph where nothing needs it
//! Message: a result keeps a history

pub fn gradient(f: Objective, x: &Tensor) -> Tensor {
    let at = x.detach().requires_grad();
    f(&at).backward_with_graph()[&at].clone()
}
