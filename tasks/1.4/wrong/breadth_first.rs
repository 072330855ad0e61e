//! Mistake: lists nodes as a breadth-first walk finds them
//! Message: must wait for every node that uses it

pub fn topological_order(output: &Scalar) -> Vec<Scalar> {
    let mut seen = std::collections::HashSet::new();
    let mut order: Vec<Scalar> = Vec::new();
    let mut queue = std::collections::VecDeque::from([output]);
    while let Some(node) = queue.pop_front() {
        if seen.insert(node.id()) {
            order.push(node.clone());
            queue.extend(node.inputs());
        }
    }
    order
}
