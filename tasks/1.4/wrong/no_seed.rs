//! Mistake: never sets the output's derivative
//! Message: own derivative to 1

impl Scalar {
    pub fn backward(&self) -> Gradients {
        let mut grads = Gradients::new();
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
