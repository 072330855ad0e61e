//! Written by a model from the book alone, with no sight of the reference.

fn topological_order(output: &Scalar) -> Vec<Scalar> {
    use std::collections::{HashMap, HashSet};
    let mut uses = HashMap::new();
    let mut seen = HashSet::from([output.id()]);
    let mut to_do = vec![output.clone()];
    while let Some(node) = to_do.pop() {
        for input in node.inputs() {
            *uses.entry(input.id()).or_insert(0) += 1;
            if seen.insert(input.id()) {
                to_do.push(input.clone());
            }
        }
    }
    let mut order = Vec::new();
    let mut ready = vec![output.clone()];
    while let Some(node) = ready.pop() {
        for input in node.inputs() {
            let count = uses.entry(input.id()).or_insert(0);
            *count -= 1;
            if *count == 0 {
                ready.push(input.clone());
            }
        }
        order.push(node);
    }
    order
}
