//! Mistake: passes nothing on from a node whose derivative is nearly 0
//! Message: a tiny derivative is not 0

impl Scalar {
    pub fn backward(&self) -> Gradients {
        let mut grads = Gradients::new();
        grads.set(self, 1.0);
        for node in topological_order(self) {
            if grads.of(&node).abs() < 1e-12 {
                continue;
            }
            for (input, share) in node.chain_rule(grads.of(&node)) {
                grads.set(&input, grads.of(&input) + share);
            }
        }
        grads
    }
}
