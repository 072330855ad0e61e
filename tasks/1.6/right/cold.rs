//! Written by a model from the book alone, with no sight of the reference.

impl Dual {
    fn mul(self, other: Dual) -> Dual {
        Dual::new(
            self.value * other.value,
            self.tangent * other.value + self.value * other.tangent,
        )
    }

    fn inv(self) -> Dual {
        Dual::new(
            operators::inv(self.value),
            operators::inv_back(self.value, self.tangent),
        )
    }

    fn exp(self) -> Dual {
        Dual::new(
            operators::exp(self.value),
            operators::exp_back(self.value, self.tangent),
        )
    }

    fn log(self) -> Dual {
        Dual::new(
            operators::log(self.value),
            operators::log_back(self.value, self.tangent),
        )
    }

    fn relu(self) -> Dual {
        Dual::new(
            operators::relu(self.value),
            operators::relu_back(self.value, self.tangent),
        )
    }

    fn sigmoid(self) -> Dual {
        Dual::new(
            operators::sigmoid(self.value),
            operators::sigmoid_back(self.value, self.tangent),
        )
    }
}

fn forward_derivative(f: impl Fn(&[Dual]) -> Dual, point: &[f64], argument: usize) -> f64 {
    let mut inputs: Vec<Dual> = point.iter().map(|&x| Dual::constant(x)).collect();
    inputs[argument].tangent = 1.0;
    f(&inputs).tangent
}
