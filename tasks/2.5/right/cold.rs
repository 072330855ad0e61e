//! Written by a model from the book alone, with no sight of the reference.

impl TensorNetwork {
    fn forward(&self, positions: &Tensor) -> Tensor {
        let first = self.layers[0].forward(positions).relu();
        let second = self.layers[1].forward(&first).relu();
        self.layers[2].forward(&second)
    }

    fn loss(&self, positions: &Tensor, labels: &Tensor) -> Tensor {
        let z = self.forward(positions).squeeze(1);
        let log_chance = labels * z.logsigmoid() + (1.0 - labels) * (-&z).logsigmoid();
        -log_chance.mean_all()
    }

    fn step(&self, positions: &Tensor, labels: &Tensor, learning_rate: f64) -> f64 {
        let loss = self.loss(positions, labels);
        let grads = loss.backward();
        for parameter in self.parameters() {
            parameter.set(parameter.value() - &grads[&parameter] * learning_rate);
        }
        loss.item()
    }
}
