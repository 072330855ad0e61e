//! Adam and AdamW, which adapt the step size of each element.

use super::group::Group;
use super::steps::{self, Moments, adamw_step};
use super::{Optimizer, ParameterGroup, add_scaled, check_state, checked};
use crate::module::{Buffer, Parameter};
use crate::profile;
use crate::tensor::{Gradients, Tensor, unrecorded};
use crate::tensor_ops::{AdamStep, Device, Fusion, with_device};

#[derive(Clone, Copy, Debug)]
struct Settings {
    learning_rate: f64,
    adamw: steps::Settings,
    /// Whether weight decay shrinks the parameter directly, or joins the gradient as an L2 penalty.
    decoupled: bool,
}

/// One parameter's [`Moments`], in cells that a checkpoint can save and restore.
#[derive(Debug)]
struct State {
    mean: Buffer<Tensor>,
    mean_square: Buffer<Tensor>,
    /// How often the parameter has moved. It is read at each step, so it stays on the CPU.
    steps: Buffer<Tensor>,
}

impl State {
    fn new(value: &Tensor) -> Self {
        Self {
            mean: Buffer::new(value.zeros_like()),
            mean_square: Buffer::new(value.zeros_like()),
            steps: Buffer::new(count(0)),
        }
    }

    /// Takes in `grad`, and returns the parameter's next value.
    fn step(&self, value: &Tensor, mut grad: Tensor, settings: &Settings) -> Tensor {
        check_state(value, &self.mean.value());
        let (rate, mut adamw) = (settings.learning_rate, settings.adamw);
        if !settings.decoupled && adamw.weight_decay > 0.0 {
            grad = add_scaled(&grad, value, adamw.weight_decay);
            adamw.weight_decay = 0.0;
        }
        let mut moments = Moments {
            mean: self.mean.value(),
            mean_square: self.mean_square.value(),
            steps: self.steps.value().item() as usize,
        };
        let next = fused_step(value, &grad, &mut moments, rate, adamw)
            .unwrap_or_else(|| adamw_step(value, &grad, &mut moments, rate, adamw));
        self.mean.set(moments.mean);
        self.mean_square.set(moments.mean_square);
        self.steps.set(count(moments.steps));
        next
    }

    fn cells(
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

fn count(steps: usize) -> Tensor {
    with_device(Device::Cpu, || Tensor::from_vec(vec![steps as f64], ()))
}

/// [`adamw_step`] as one kernel, or `None`, with nothing changed, if the backend declines.
fn fused_step(
    value: &Tensor,
    grad: &Tensor,
    moments: &mut Moments,
    rate: f64,
    settings: steps::Settings,
) -> Option<Tensor> {
    let (betas, steps) = ([settings.beta1, settings.beta2], moments.steps + 1);
    // The bias corrections are folded into the kernel's two scalars.
    let [first, second] = betas.map(|beta| 1.0 - beta.powf(steps as f64));
    let step = AdamStep {
        betas,
        shrink: 1.0 - rate * settings.weight_decay,
        rate: rate / first,
        root: second.sqrt(),
        epsilon: settings.epsilon,
    };
    let inputs = [value, grad, &moments.mean, &moments.mean_square];
    let [next, mean, mean_square] = unrecorded(Fusion::Adam(step), &inputs)?;
    *moments = Moments {
        mean,
        mean_square,
        steps,
    };
    Some(next)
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
            group: Group<State>,
            settings: Settings,
        }

        impl $name {
            /// An optimiser for one parameter or more. One that is listed twice still moves once.
            #[track_caller]
            pub fn new(
                parameters: impl IntoIterator<Item = Parameter<Tensor>>,
                learning_rate: f64,
            ) -> Self {
                let group = Group::new(&Vec::from_iter(parameters), State::new);
                let settings = Settings {
                    learning_rate: checked("learning rate", learning_rate),
                    adamw: steps::Settings {
                        weight_decay: $decay,
                        ..Default::default()
                    },
                    decoupled: $decoupled,
                };
                Self { group, settings }
            }

            /// Sets β₁ and β₂, the fractions of the first and second moments that each step keeps.
            /// They are 0.9 and 0.999 by default, and must be below 1.
            #[track_caller]
            pub fn betas(mut self, first: f64, second: f64) -> Self {
                self.settings.adamw.beta1 = checked("beta", first);
                self.settings.adamw.beta2 = checked("beta", second);
                let most = first.max(second);
                assert!(most < 1.0, "cannot train at a beta of {most}: it must be below 1");
                self
            }

            /// Sets what is added to the root of the second moment before dividing: 10⁻⁸ by default.
            #[track_caller]
            pub fn epsilon(mut self, epsilon: f64) -> Self {
                self.settings.adamw.epsilon = checked("minimum divisor", epsilon);
                self
            }

            #[doc = concat!("Sets the weight decay: ", $decay, " by default.")]
            #[track_caller]
            pub fn weight_decay(mut self, weight_decay: f64) -> Self {
                self.settings.adamw.weight_decay = checked("weight decay", weight_decay);
                self
            }

            /// Gives some parameters a learning rate or a weight decay of their own.
            #[track_caller]
            pub fn group(mut self, group: ParameterGroup) -> Self {
                self.group.add(&group, self.settings.learning_rate, State::new);
                self
            }
        }

        impl Optimizer for $name {
            #[track_caller]
            fn step(&mut self, grads: &Gradients) {
                let _name = profile::operation(if $decoupled { "adamw" } else { "adam" });
                let usual = [self.settings.learning_rate, self.settings.adamw.weight_decay];
                self.group.step(grads, usual, |value, grad, state, own| {
                    let mut settings = self.settings;
                    [settings.learning_rate, settings.adamw.weight_decay] = own;
                    state.step(value, grad.clone(), &settings)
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
                let cells = members.flat_map(|(parameter, state)| state.cells(parameter));
                cells.chain(self.group.cells()).collect()
            }

            fn settings(&self) -> Vec<(&'static str, String)> {
                let adamw = self.settings.adamw;
                let own = [
                    ("kind", stringify!($name).into()),
                    ("betas", format!("({}, {})", adamw.beta1, adamw.beta2)),
                    ("epsilon", adamw.epsilon.to_string()),
                    ("weight_decay", adamw.weight_decay.to_string()),
                ];
                own.into_iter().chain(self.group.setting()).collect()
            }
        }
    };
}

adam! {
    /// Moves each element by the first moment of its gradient over the root of the second, both
    /// corrected for bias. Weight decay joins the gradient, as L2 regularisation.
    Adam, decoupled: false, decay: 0.0
}

adam! {
    /// [`Adam`], but with decoupled weight decay, which shrinks the parameters directly.
    AdamW, decoupled: true, decay: 0.01
}
