//! Mistake: passes a running total on each time that a node is reached
//! Message: after all of it has arrived

impl Scalar {
    pub fn backward(&self) -> Gradients {
        let mut grads = Gradients::new();
        grads.set(self, 1.0);
        let mut stack = vec![self.clone()];
        while let Some(node) = stack.pop() {
            let d_out = grads.of(&node);
            for (input, share) in node.chain_rule(d_out) {
                let so_far = grads.of(&input);
                grads.set(&input, so_far + share);
                if !input.is_leaf() {
                    stack.push(input);
                }
            }
        }
        grads
    }
}
