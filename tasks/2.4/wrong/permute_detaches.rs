//! Mistake: permutes a detached gradient
//! Message: permute_backward leaves the graph

fn permute_backward(grad: &Tensor, order: &[usize]) -> Tensor {
    let mut back: Vec<usize> = (0..order.len()).collect();
    back.sort_by_key(|&axis| order[axis]);
    grad.detach().permute(back)
}
