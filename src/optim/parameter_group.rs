//! Parameters that train at a learning rate or a weight decay of their own.

use std::collections::HashMap;

use super::checked;
use super::group::distinct;
use crate::module::{Buffer, Id, Parameter};
use crate::tensor::Tensor;
use crate::tensor_ops::{Device, with_device};

/// Some parameters, and the settings in which they differ from the rest of an optimiser's.
///
/// They need not be among those that the optimiser was made with, and none may be in two groups. A
/// group's learning rate keeps its ratio to the optimiser's, so one schedule moves them all.
///
/// ```
/// # use matchstick::prelude::*;
/// let model = Sequential::new().then(Linear::new(4, 8)).then(LayerNorm::new(8));
/// let vectors = model.parameters().into_iter().filter(|it| it.value().dims() == 1);
/// let optimizer = AdamW::new(model.parameters(), 0.001)
///     .weight_decay(0.1)
///     .group(ParameterGroup::new(vectors).weight_decay(0.0));
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct ParameterGroup {
    pub(super) parameters: Vec<Parameter<Tensor>>,
    learning_rate: Option<f64>,
    weight_decay: Option<f64>,
}

impl ParameterGroup {
    /// A group that has the optimiser's settings until it is given others.
    pub fn new(parameters: impl IntoIterator<Item = Parameter<Tensor>>) -> Self {
        Self {
            parameters: Vec::from_iter(parameters),
            learning_rate: None,
            weight_decay: None,
        }
    }

    /// Sets the group's learning rate.
    #[track_caller]
    pub fn learning_rate(mut self, learning_rate: f64) -> Self {
        self.learning_rate = Some(checked("learning rate", learning_rate));
        self
    }

    /// Sets the group's weight decay.
    #[track_caller]
    pub fn weight_decay(mut self, weight_decay: f64) -> Self {
        self.weight_decay = Some(checked("weight decay", weight_decay));
        self
    }
}

/// What an optimiser keeps of its groups.
///
/// Each parameter has its numbers in cells of its own, among the optimiser's state. So a checkpoint
/// restores them under the parameter's name, however the optimiser is wrapped or sharded.
#[derive(Debug, Default)]
pub(super) struct Overrides {
    members: HashMap<Id, Member>,
    /// Each group's weight decay, if it has one.
    decays: Vec<Option<f64>>,
}

#[derive(Debug)]
struct Member {
    rate_scale: Buffer<Tensor>,
    weight_decay: Option<Buffer<Tensor>>,
}

impl Overrides {
    #[track_caller]
    pub fn add(&mut self, group: &ParameterGroup, usual_rate: f64) {
        let scale = group.learning_rate.map_or(1.0, |rate| rate / usual_rate);
        assert!(
            scale.is_finite(),
            "cannot give a group a learning rate in an optimiser whose own is 0: the two keep their ratio"
        );
        // They are read at each step, so they stay on the CPU.
        let cell = |x: f64| Buffer::new(with_device(Device::Cpu, || Tensor::from_vec(vec![x], ())));
        for parameter in distinct(&group.parameters) {
            let member = Member {
                rate_scale: cell(scale),
                weight_decay: group.weight_decay.map(cell),
            };
            assert!(
                self.members.insert(parameter.id(), member).is_none(),
                "cannot put a parameter of shape {:?} in two groups",
                parameter.value().shape()
            );
        }
        self.decays.push(group.weight_decay);
    }

    /// The learning rate and the weight decay of `parameter`, given the optimiser's own.
    pub fn of(&self, parameter: &Parameter<Tensor>, [rate, decay]: [f64; 2]) -> [f64; 2] {
        let read = |cell: &Buffer<Tensor>| cell.value().item();
        self.members
            .get(&parameter.id())
            .map_or([rate, decay], |own| {
                [
                    rate * read(&own.rate_scale),
                    own.weight_decay.as_ref().map_or(decay, read),
                ]
            })
    }

    pub fn cells(
        &self,
        parameter: &Parameter<Tensor>,
    ) -> Vec<(Parameter<Tensor>, &'static str, Buffer<Tensor>)> {
        let Some(own) = self.members.get(&parameter.id()) else {
            return Vec::new();
        };
        let cells = [
            ("lr_scale", Some(&own.rate_scale)),
            ("weight_decay", own.weight_decay.as_ref()),
        ];
        let entry = |(name, cell): (_, Option<&Buffer<Tensor>>)| {
            Some((parameter.clone(), name, cell?.clone()))
        };
        cells.into_iter().filter_map(entry).collect()
    }

    pub fn setting(&self) -> Option<(&'static str, String)> {
        let decays = serde_json::json!(self.decays).to_string();
        (!self.decays.is_empty()).then_some(("group_weight_decays", decays))
    }
}
