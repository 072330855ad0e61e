//! Adam and AdamW, which give each number a step size of its own.

use super::group::Group;
use super::{Optimizer, add_scaled, check_state, checked};
use crate::module::{Buffer, Parameter};
use crate::tensor::{Gradients, Tensor, unrecorded};
use crate::tensor_ops::{AdamStep, Device, Fusion, with_device};

#[derive(Debug)]
struct Settings {
    learning_rate: f64,
    betas: [f64; 2],
    epsilon: f64,
    weight_decay: f64,
    /// Whether decay shrinks the parameter directly, or joins the gradient.
    decoupled: bool,
}

/// What is remembered of one parameter's gradients.
#[derive(Debug)]
struct Moments {
    mean: Buffer<Tensor>,
    mean_square: Buffer<Tensor>,
    /// How often the parameter has moved. It is read at each step, so it stays on the CPU.
    steps: Buffer<Tensor>,
}

impl Moments {
    fn new(value: &Tensor) -> Self {
        Self {
            mean: Buffer::new(value.zeros_like()),
            mean_square: Buffer::new(value.zeros_like()),
            steps: Buffer::new(count(0.0)),
        }
    }

    /// Takes in `grad`, and returns the parameter's next value.
    fn step(&self, value: &Tensor, mut grad: Tensor, settings: &Settings) -> Tensor {
        let mut shrink = 1.0;
        check_state(value, &self.mean.value());
        if settings.decoupled {
            shrink -= settings.learning_rate * settings.weight_decay;
        } else if settings.weight_decay > 0.0 {
            grad = add_scaled(&grad, value, settings.weight_decay);
        }
        let steps = self.steps.value().item() + 1.0;
        // Both means began at 0, and have got only this share of the way to the truth.
        let [first, second] = settings.betas.map(|beta| 1.0 - beta.powf(steps));
        let step = AdamStep {
            betas: settings.betas,
            shrink,
            rate: settings.learning_rate / first,
            root: second.sqrt(),
            epsilon: settings.epsilon,
        };
        let inputs = [value, &grad, &self.mean.value(), &self.mean_square.value()];
        let fused = unrecorded(Fusion::Adam(step), &inputs);
        let [value, mean, mean_square] = fused.unwrap_or_else(|| composed_step(inputs, step));
        self.mean.set(mean);
        self.mean_square.set(mean_square);
        self.steps.set(count(steps));
        value
    }

    fn state(
        &self,
        parameter: &Parameter<Tensor>,
    ) -> [(Parameter<Tensor>, &'static str, Buffer<Tensor>); 3] {
        let cells = [
            ("exp_avg", &self.mean),
            ("exp_avg_sq", &self.mean_square),
            ("step", &self.steps),
        ];
        cells.map(|(name, cell)| (parameter.clone(), name, cell.clone()))
    }
}

fn count(steps: f64) -> Tensor {
    with_device(Device::Cpu, || Tensor::from_vec(vec![steps], ()))
}

/// The next parameter, mean and mean square.
fn composed_step([value, grad, mean, mean_square]: [&Tensor; 4], step: AdamStep) -> [Tensor; 3] {
    let [first, second] = step.betas;
    let mean = mean * first + grad * (1.0 - first);
    let mean_square = mean_square * second + grad * grad * (1.0 - second);
    let spread = mean_square.sqrt() / step.root + step.epsilon;
    [
        value * step.shrink - &mean * step.rate / spread,
        mean,
        mean_square,
    ]
}

macro_rules! adam {
    ($(#[$docs:meta])* $name:ident, decoupled: $decoupled:literal, decay: $decay:literal) => {
        $(#[$docs])*
        ///
        /// The defaults are PyTorch's. Each setting panics if it is negative or not finite.
        ///
        /// ```
        /// # use matchstick::prelude::*;
        /// let weight = Parameter::new(Tensor::new(0.0));
        #[doc = concat!("let mut optimizer = ", stringify!($name), "::new([weight.clone()], 0.1);")]
        /// optimizer.step(&(weight.value() * 1000.0).backward());
        /// // The first step is as long as the learning rate, however steep the slope.
        /// assert!((weight.value().item() + 0.1).abs() < 1e-5);
        /// ```
        #[derive(Debug)]
        #[must_use]
        pub struct $name {
            group: Group<Moments>,
            settings: Settings,
        }

        impl $name {
            /// An optimiser for one parameter or more. One that is listed twice still moves once.
            #[track_caller]
            pub fn new(
                parameters: impl IntoIterator<Item = Parameter<Tensor>>,
                learning_rate: f64,
            ) -> Self {
                let group = Group::new(&Vec::from_iter(parameters), Moments::new);
                let settings = Settings {
                    learning_rate: checked("learning rate", learning_rate),
                    betas: [0.9, 0.999],
                    epsilon: 1e-8,
                    weight_decay: $decay,
                    decoupled: $decoupled,
                };
                Self { group, settings }
            }

            /// Sets how much of the mean, and of the mean square, each step keeps. They are 0.9 and
            /// 0.999 by default, and must be below 1.
            #[track_caller]
            pub fn betas(mut self, first: f64, second: f64) -> Self {
                self.settings.betas = [checked("beta", first), checked("beta", second)];
                let most = first.max(second);
                assert!(most < 1.0, "cannot train at a beta of {most}: it must be below 1");
                self
            }

            /// Sets what is added to the root mean square before dividing by it: 10⁻⁸ by default.
            #[track_caller]
            pub fn epsilon(mut self, epsilon: f64) -> Self {
                self.settings.epsilon = checked("minimum divisor", epsilon);
                self
            }

            #[doc = concat!("Sets the weight decay: ", $decay, " by default.")]
            #[track_caller]
            pub fn weight_decay(mut self, weight_decay: f64) -> Self {
                self.settings.weight_decay = checked("weight decay", weight_decay);
                self
            }
        }

        impl Optimizer for $name {
            #[track_caller]
            fn step(&mut self, grads: &Gradients) {
                self.group.step(grads, |value, grad, moments| {
                    moments.step(value, grad.clone(), &self.settings)
                });
            }

            fn learning_rate(&self) -> f64 {
                self.settings.learning_rate
            }

            #[track_caller]
            fn set_learning_rate(&mut self, learning_rate: f64) {
                self.settings.learning_rate = checked("learning rate", learning_rate);
            }

            fn state(&self) -> Vec<(Parameter<Tensor>, &'static str, Buffer<Tensor>)> {
                let members = self.group.iter();
                members.flat_map(|(parameter, moments)| moments.state(parameter)).collect()
            }

            fn settings(&self) -> Vec<(&'static str, String)> {
                let [first, second] = self.settings.betas;
                vec![
                    ("kind", stringify!($name).into()),
                    ("betas", format!("({first}, {second})")),
                    ("epsilon", self.settings.epsilon.to_string()),
                    ("weight_decay", self.settings.weight_decay.to_string()),
                ]
            }
        }
    };
}

adam! {
    /// Moves each number by its recent mean gradient, over the root of its recent mean squared
    /// gradient. Weight decay joins the gradient.
    Adam, decoupled: false, decay: 0.0
}

adam! {
    /// [`Adam`], but with weight decay that shrinks the parameters directly.
    AdamW, decoupled: true, decay: 0.01
}
