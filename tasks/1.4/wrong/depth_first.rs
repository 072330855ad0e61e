//! Mistake: lists nodes as a depth-first walk finds them
//! Message: must wait for every node that uses it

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
    order
}
