//! Each slope written out, with no `_back` function.

impl Add for Dual {
    fn add(self, other: Dual) -> Dual {
        Dual {
            value: other.value + self.value,
            tangent: other.tangent + self.tangent,
        }
    }
}

impl Mul for Dual {
    fn mul(self, other: Dual) -> Dual {
        let (a, b, c, d) = (self.value, self.tangent, other.value, other.tangent);
        Dual::new(a * c, a * d + b * c)
    }
}

impl Dual {
    pub fn inv(self) -> Dual {
        Dual::new(1.0 / self.value, -self.tangent / self.value.powi(2))
    }

    pub fn exp(self) -> Dual {
        let power = self.value.exp();
        Dual::new(power, power * self.tangent)
    }

    pub fn log(self) -> Dual {
        Dual::new(self.value.ln(), self.tangent / self.value)
    }

    pub fn relu(self) -> Dual {
        if self.value > 0.0 {
            self
        } else {
            Dual::constant(0.0)
        }
    }

    pub fn sigmoid(self) -> Dual {
        let s = crate::operators::sigmoid(self.value);
        Dual::new(s, s * (1.0 - s) * self.tangent)
    }
}

pub fn forward_derivative(f: impl Fn(&[Dual]) -> Dual, point: &[f64], argument: usize) -> f64 {
    let mut duals = Vec::new();
    for i in 0..point.len() {
        let tangent = if i == argument { 1.0 } else { 0.0 };
        duals.push(Dual::new(point[i], tangent));
    }
    f(&duals).tangent
}
