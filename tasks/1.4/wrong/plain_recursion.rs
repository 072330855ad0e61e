//! Mistake: sends each contribution down by recursion
//! Message: `backward` cannot recurse

impl Scalar {
    pub fn backward(&self) -> Gradients {
        fn send(node: &Scalar, d_out: f64, grads: &mut Gradients) {
            grads.set(node, grads.of(node) + d_out);
            for (input, contribution) in node.chain_rule(d_out) {
                send(&input, contribution, grads);
            }
        }
        let mut grads = Gradients::new();
        send(self, 1.0, &mut grads);
        grads
    }
}
