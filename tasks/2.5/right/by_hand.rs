//! One row at a time in the layer, a stable loss without `logsigmoid`, and no optimiser.

impl Linear {
    fn affine(&self, input: &Tensor) -> Tensor {
        let columns = self.weight.value().permute([1, 0]);
        self.bias.value() + input.unsqueeze(-2).matmul(&columns).squeeze(-2)
    }
}

impl TensorNetwork {
    pub fn forward(&self, positions: &Tensor) -> Tensor {
        let hidden = self.layers[0].forward(positions).relu();
        let hidden = self.layers[1].forward(&hidden).relu();
        self.layers[2].forward(&hidden)
    }

    pub fn loss(&self, positions: &Tensor, labels: &Tensor) -> Tensor {
        let z = self.forward(positions);
        let y = labels.unsqueeze(1);
        let each = (&z + z.abs()) * 0.5 - &z * y + ((-z.abs()).exp() + 1.0).log();
        each.sum_all() / labels.size() as f64
    }

    pub fn step(&self, positions: &Tensor, labels: &Tensor, learning_rate: f64) -> f64 {
        let loss = self.loss(positions, labels);
        let grads = loss.backward();
        for p in self.parameters() {
            p.set(p.value() - &grads[&p] * learning_rate);
        }
        loss.item()
    }
}
