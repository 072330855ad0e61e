//! Mistake: lists a node once for each path to it
//! Message: listed twice

pub fn topological_order(output: &Scalar) -> Vec<Scalar> {
    let mut order = Vec::new();
    let mut stack = vec![output];
    while let Some(node) = stack.pop() {
        order.push(node.clone());
        stack.extend(node.inputs());
    }
    order.sort_by_key(|node| std::cmp::Reverse(node.id()));
    order
}
