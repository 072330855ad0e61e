//! Mistake: lists the contribution that comes down each path, and adds them up at the end
//! Message: `backward` follows every path

impl Scalar {
    pub fn backward(&self) -> Gradients {
        let mut steps = vec![self.chain_rule(1.0)];
        let mut next = 0;
        while next < steps.len() {
            for (node, contribution) in steps[next].clone() {
                steps.push(node.chain_rule(contribution));
            }
            next += 1;
        }
        let mut grads = Gradients::new();
        grads.set(self, 1.0);
        for (node, contribution) in steps.into_iter().flatten() {
            grads.set(&node, grads.of(&node) + contribution);
        }
        grads
    }
}
