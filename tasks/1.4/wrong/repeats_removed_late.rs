//! Mistake: follows every path, and removes the repeats afterwards
//! Message: `topological_order` follows every path

pub fn topological_order(output: &Scalar) -> Vec<Scalar> {
    let mut order = Vec::new();
    let mut stack = vec![output];
    while let Some(node) = stack.pop() {
        order.push(node.clone());
        stack.extend(node.inputs());
    }
    order.sort_by_key(|node| std::cmp::Reverse(node.id()));
    order.dedup_by_key(|node| node.id());
    order
}
