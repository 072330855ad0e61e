//! Mistake: marks a node as seen when it is pushed, so it can finish after one of its users
//! Message: must wait for every node that uses it

pub fn topological_order(output: &Scalar) -> Vec<Scalar> {
    let mut seen = std::collections::HashSet::new();
    let mut order = Vec::new();
    let mut stack = vec![(output, false)];
    while let Some((node, done)) = stack.pop() {
        if done {
            order.push(node.clone());
            continue;
        }
        stack.push((node, true));
        for input in node.inputs() {
            if seen.insert(input.id()) {
                stack.push((input, false));
            }
        }
    }
    order.reverse();
    order
}
