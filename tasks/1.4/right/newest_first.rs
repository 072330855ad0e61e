//! Sorts by id: a node is always newer than its inputs.

pub fn topological_order(output: &Scalar) -> Vec<Scalar> {
    let mut seen = std::collections::HashSet::new();
    let mut order: Vec<Scalar> = Vec::new();
    let mut stack = vec![output];
    while let Some(node) = stack.pop() {
        if seen.insert(node.id()) {
            order.push(node.clone());
            stack.extend(node.inputs());
        }
    }
    order.sort_by_key(|node| std::cmp::Reverse(node.id()));
    order
}
