//! Mistake: gives every node an incoming derivative of 1
//! Message: its own derivative from the table

impl Scalar {
    pub fn backward(&self) -> Gradients {
        let mut grads = Gradients::new();
        grads.set(self, 1.0);
        for node in topological_order(self) {
            let d_out = 1.0;
            for (input, share) in node.chain_rule(d_out) {
                let so_far = grads.of(&input);
                grads.set(&input, so_far + share);
            }
        }
        grads
    }
}
