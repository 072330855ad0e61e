//! The parameters that an optimiser trains, and the checks on the gradients that it is given.

use std::collections::HashSet;

use crate::module::Parameter;
use crate::tensor::{Gradients, Tensor, no_grad};

/// An optimiser's parameters, and the `State` that it keeps for each.
#[derive(Debug)]
pub(super) struct Group<State> {
    parameters: Vec<Parameter<Tensor>>,
    states: Vec<State>,
}

impl<State> Group<State> {
    /// `start` makes the first state from a parameter's value.
    #[track_caller]
    pub fn new(parameters: &[Parameter<Tensor>], start: impl Fn(&Tensor) -> State) -> Self {
        assert!(
            !parameters.is_empty(),
            "cannot make an optimiser with no parameters: a model lists only what it holds in a \
             `Parameter`"
        );
        let parameters = Vec::from_iter(distinct(parameters).cloned());
        let states = parameters.iter().map(|p| start(&p.value())).collect();
        Self { parameters, states }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Parameter<Tensor>, &State)> {
        self.parameters.iter().zip(&self.states)
    }

    /// Sets each parameter that is to move to `update` of its value, its gradient and its state.
    /// If `grads` is refused, none has moved.
    #[track_caller]
    pub fn step(&self, grads: &Gradients, update: impl Fn(&Tensor, &Tensor, &State) -> Tensor) {
        check_reached("take a step", grads, &self.parameters);
        let moving = || {
            let unfrozen = self.iter().filter(|(parameter, _)| !parameter.is_frozen());
            unfrozen
                .filter_map(|(parameter, state)| Some((parameter, grads.get(parameter)?, state)))
        };
        for (parameter, grad, _) in moving() {
            check_alike(&parameter.value(), grad);
        }
        for (parameter, grad, state) in moving() {
            parameter.set(no_grad(|| update(&parameter.value(), grad, state)));
        }
    }
}

/// `parameters`, with one that is listed twice kept once.
pub(super) fn distinct(
    parameters: &[Parameter<Tensor>],
) -> impl Iterator<Item = &Parameter<Tensor>> {
    let mut seen = HashSet::new();
    parameters.iter().filter(move |p| seen.insert(p.id()))
}

/// Panics if `grads` are for none of `parameters`, unless those are all frozen.
#[track_caller]
pub(super) fn check_reached(action: &str, grads: &Gradients, parameters: &[Parameter<Tensor>]) {
    assert!(
        parameters.iter().any(|p| grads.get(p).is_some())
            || parameters.iter().all(Parameter::is_frozen),
        "cannot {action}: the gradients are for none of these {} parameters. They are another \
         model's, or this one was frozen, detached or under `no_grad` when the loss was computed",
        parameters.len()
    );
}

/// A gradient that was replaced through `get_mut` could otherwise broadcast.
#[track_caller]
fn check_alike(value: &Tensor, grad: &Tensor) {
    let [own, given] = [value, grad].map(|x| (x.dtype(), x.shape(), x.device()));
    let describe = |(dtype, shape, device)| format!("{dtype} {shape:?} on {device}");
    assert!(
        own == given,
        "cannot step a parameter of {} by a gradient of {}",
        describe(own),
        describe(given)
    );
}
