//! The parameters that an optimiser trains, and the checks on the gradients that it is given.

use std::collections::HashSet;

use super::parameter_group::{Overrides, ParameterGroup};
use crate::module::{Buffer, Parameter};
use crate::tensor::{Gradients, Tensor, no_grad};

/// An optimiser's parameters, and the `State` that it keeps for each.
#[derive(Debug)]
pub(super) struct Group<State> {
    parameters: Vec<Parameter<Tensor>>,
    states: Vec<State>,
    overrides: Overrides,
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
        let overrides = Overrides::default();
        Self {
            parameters,
            states,
            overrides,
        }
    }

    /// Takes in `group`, some of whose parameters may be new, while the optimiser's rate is `rate`.
    #[track_caller]
    pub fn add(&mut self, group: &ParameterGroup, rate: f64, start: impl Fn(&Tensor) -> State) {
        self.overrides.add(group, rate);
        let known = HashSet::<_>::from_iter(self.parameters.iter().map(Parameter::id));
        for parameter in distinct(&group.parameters).filter(|it| !known.contains(&it.id())) {
            self.parameters.push(parameter.clone());
            self.states.push(start(&parameter.value()));
        }
    }

    /// What a checkpoint saves of the parameter groups.
    pub fn cells(&self) -> impl Iterator<Item = (Parameter<Tensor>, &'static str, Buffer<Tensor>)> {
        self.parameters
            .iter()
            .flat_map(|it| self.overrides.cells(it))
    }

    /// What a checkpoint compares of the parameter groups.
    pub fn setting(&self) -> Option<(&'static str, String)> {
        self.overrides.setting()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Parameter<Tensor>, &State)> {
        self.parameters.iter().zip(&self.states)
    }

    /// Sets each parameter that is to move to `update` of its value, its gradient, its state, and its
    /// learning rate and weight decay, which are `usual` outside a group. If `grads` is refused, none has moved.
    #[track_caller]
    pub fn step(
        &self,
        grads: &Gradients,
        usual: [f64; 2],
        update: impl Fn(&Tensor, &Tensor, &State, [f64; 2]) -> Tensor,
    ) {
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
            let own = self.overrides.of(parameter, usual);
            parameter.set(no_grad(|| update(&parameter.value(), grad, state, own)));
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
