//! Mistake: keeps only the last share to arrive
//! Message: add to what is there

impl Scalar {
    pub fn backward(&self) -> Gradients {
        let mut grads = Gradients::new();
        grads.set(self, 1.0);
        for node in topological_order(self) {
            let d_out = grads.of(&node);
            for (input, share) in node.chain_rule(d_out) {
                grads.set(&input, share);
            }
        }
        grads
    }
}
