//! Counts the uses of each node, and lists it when none is left.

pub fn topological_order(output: &Scalar) -> Vec<Scalar> {
    let mut uses = std::collections::HashMap::new();
    let mut stack = vec![output.clone()];
    while let Some(node) = stack.pop() {
        for input in node.inputs() {
            let count = uses.entry(input.id()).or_insert(0);
            *count += 1;
            if *count == 1 {
                stack.push(input.clone());
            }
        }
    }
    let mut order = Vec::new();
    stack.push(output.clone());
    while let Some(node) = stack.pop() {
        for input in node.inputs() {
            let count = uses.get_mut(&input.id()).unwrap();
            *count -= 1;
            if *count == 0 {
                stack.push(input.clone());
            }
        }
        order.push(node);
    }
    order
}

impl Scalar {
    pub fn backward(&self) -> Gradients {
        let mut grads = Gradients::new();
        grads.set(self, 1.0);
        for node in topological_order(self) {
            let d_out = grads.of(&node);
            for (input, share) in node.chain_rule(d_out) {
                let so_far = grads.of(&input);
                grads.set(&input, so_far + share);
            }
        }
        grads
    }
}
