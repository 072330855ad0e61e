//! Mistake: sorts by recursion
//! Message: `topological_order` cannot recurse

pub fn topological_order(output: &Scalar) -> Vec<Scalar> {
    use std::collections::HashSet;

    fn visit(node: &Scalar, seen: &mut HashSet<crate::module::Id>, order: &mut Vec<Scalar>) {
        if seen.insert(node.id()) {
            for input in node.inputs() {
                visit(input, seen, order);
            }
            order.push(node.clone());
        }
    }
    let mut order = Vec::new();
    visit(output, &mut HashSet::new(), &mut order);
    order.reverse();
    order
}
