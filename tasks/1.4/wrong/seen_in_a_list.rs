//! Mistake: searches the list so far at each node
//! Message: cannot search

pub fn topological_order(output: &Scalar) -> Vec<Scalar> {
    let mut order: Vec<Scalar> = Vec::new();
    let mut stack = vec![output];
    while let Some(node) = stack.pop() {
        if order.iter().all(|listed| listed.id() != node.id()) {
            order.push(node.clone());
            stack.extend(node.inputs());
        }
    }
    order.sort_by_key(|node| std::cmp::Reverse(node.id()));
    order
}
