//! All of a model's tensors at once: reading them, replacing them and converting them.

use std::collections::{BTreeMap, HashSet};

use crate::module::{Buffer, Id, Module, Parameter};
use crate::tensor::Tensor;
use crate::tensor_ops::{DType, Device};

/// Tensors by name, as a model gives them and as a file holds them.
pub type StateDict = BTreeMap<String, Tensor>;

/// A batch norm's count of its batches, on which no result depends. Older files lack it, and a file
/// that was converted to f16 has it as a float. PyTorch loads both.
const BATCH_COUNT: &str = "num_batches_tracked";

/// What every module of tensors can do with its parameters and buffers together.
///
/// ```
/// use matchstick::prelude::*;
///
/// let (trained, fresh) = (Linear::new(2, 3), Linear::new(2, 3));
/// fresh.load_state_dict(&trained.state_dict())?;
/// assert_eq!(fresh.bias.value().to_vec::<f32>(), trained.bias.value().to_vec::<f32>());
/// # Ok::<(), matchstick::nn::StateError>(())
/// ```
pub trait Model: Module<Tensor> {
    /// Every parameter and buffer, under the path that PyTorch would give it. None is tracked.
    ///
    /// A tied parameter is listed once, under the first of its paths.
    fn state_dict(&self) -> StateDict {
        StateCells::of(self).values()
    }

    /// Replaces every parameter and buffer. Each keeps its own element type and device.
    ///
    /// A tied parameter may come under any of its paths, or under several if they agree. As in
    /// PyTorch, a batch norm's `num_batches_tracked` may be absent, and then stays as it is.
    ///
    /// # Errors
    ///
    /// If any entries are missing, extra or misshapen. It lists them all, and nothing is changed.
    fn load_state_dict(&self, state: &StateDict) -> Result<(), StateError> {
        StateCells::of(self).load(state)
    }

    /// Converts every parameter and every buffer of floats. Do this before making an optimiser.
    #[track_caller]
    fn set_dtype(&self, dtype: DType) {
        assert!(
            dtype.is_float(),
            "cannot convert a model to {dtype}: it must be f32 or f64"
        );
        StateCells::of(self).change(|x| match x.dtype().is_float() {
            true => x.to_dtype(dtype),
            false => x,
        });
    }

    /// Moves every parameter and buffer. Do this before making an optimiser.
    fn set_device(&self, device: Device) {
        StateCells::of(self).change(|x| x.to_device(device));
    }
}

impl<M: Module<Tensor> + ?Sized> Model for M {}

/// Everything that keeps some tensors from fitting a model. It prints one entry a line.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the tensors do not fit the model:\n  {}", faults.join("\n  "))]
pub struct StateError {
    faults: Vec<String>,
}

impl StateError {
    /// A sentence for each entry at fault, which begins with its name.
    pub fn faults(&self) -> &[String] {
        &self.faults
    }
}

/// A cell that holds one of the tensors to save.
pub(crate) enum StateCell {
    Parameter(Parameter<Tensor>),
    Buffer(Buffer<Tensor>),
}

impl StateCell {
    fn value(&self) -> Tensor {
        match self {
            Self::Parameter(parameter) => parameter.value().detach(),
            Self::Buffer(buffer) => buffer.value(),
        }
    }

    fn set(&self, value: Tensor) {
        match self {
            Self::Parameter(parameter) => parameter.set(value),
            Self::Buffer(buffer) => buffer.set(value),
        }
    }

    fn id(&self) -> Option<Id> {
        match self {
            Self::Parameter(parameter) => Some(parameter.id()),
            Self::Buffer(_) => None,
        }
    }
}

/// Cells, each with all of its paths.
#[derive(Default)]
pub(crate) struct StateCells(Vec<(Vec<String>, StateCell)>);

impl StateCells {
    pub fn of(module: &(impl Module<Tensor> + ?Sized)) -> Self {
        let mut slots = Self::default();
        slots.add_tree("", module);
        slots
    }

    fn add_tree(&mut self, prefix: &str, module: &(impl Module<Tensor> + ?Sized)) {
        for (name, parameter) in module.own_parameters() {
            self.add(format!("{prefix}{name}"), StateCell::Parameter(parameter));
        }
        for (name, buffer) in module.own_buffers() {
            self.add(format!("{prefix}{name}"), StateCell::Buffer(buffer));
        }
        for (name, child) in module.children() {
            self.add_tree(&format!("{prefix}{name}."), child);
        }
    }

    pub fn add(&mut self, path: String, slot: StateCell) {
        let id = slot.id();
        match (self.0.iter_mut()).find(|(_, other)| id.is_some() && other.id() == id) {
            Some((paths, _)) => paths.push(path),
            None => self.0.push((vec![path], slot)),
        }
    }

    pub fn values(&self) -> StateDict {
        let entry = |(paths, slot): &(Vec<String>, StateCell)| (paths[0].clone(), slot.value());
        self.0.iter().map(entry).collect()
    }

    fn change(&self, change: impl Fn(Tensor) -> Tensor) {
        for (_, slot) in &self.0 {
            slot.set(change(slot.value()));
        }
    }

    /// Fills every cell from `state`, or none.
    pub fn load(&self, state: &StateDict) -> Result<(), StateError> {
        let (mut values, mut faults) = (Vec::new(), Vec::new());
        for (paths, slot) in &self.0 {
            match fitted(paths, &slot.value(), state) {
                Ok(value) => values.push((slot, value)),
                Err(fault) => faults.push(fault),
            }
        }
        let known: HashSet<&String> = self.0.iter().flat_map(|(paths, _)| paths).collect();
        let extra = state.keys().filter(|name| !known.contains(name));
        faults.extend(extra.map(|name| format!("{} is extra", name.escape_debug())));
        if !faults.is_empty() {
            return Err(StateError { faults });
        }
        values.into_iter().for_each(|(slot, value)| slot.set(value));
        Ok(())
    }
}

/// The entry of `state` under any of `paths`, converted to stand in for `old`.
fn fitted(paths: &[String], old: &Tensor, state: &StateDict) -> Result<Tensor, String> {
    let is_count = paths[0].rsplit('.').next() == Some(BATCH_COUNT);
    let mut found: Option<(&String, Tensor)> = None;
    for (path, new) in paths.iter().filter_map(|path| state.get_key_value(path)) {
        // Some of NumPy's functions give a scalar an axis, and PyTorch takes it off again.
        let new = match (new.shape(), old.shape()) {
            ([1], []) => &new.detach().select(0, 0),
            _ => new,
        };
        if new.shape() != old.shape() {
            let (given, wanted) = (new.shape(), old.shape());
            return Err(format!("{path} has shape {given:?}, not {wanted:?}"));
        }
        if new.dtype().is_float() != old.dtype().is_float() && !is_count {
            return Err(format!("{path} holds {}, not {}", new.dtype(), old.dtype()));
        }
        let new = new.detach().to_dtype(old.dtype()).to_device(old.device());
        match &found {
            Some((first, value)) if differ(value, &new) => {
                return Err(format!("{path} differs from {first}, to which it is tied"));
            }
            Some(_) => {}
            None => found = Some((path, new.contiguous())),
        }
    }
    match found {
        Some((_, value)) => Ok(value),
        None if is_count => Ok(old.clone()),
        None => Err(format!("{} is missing", paths[0])),
    }
}

/// Whether any pair of elements differs. Here NaN agrees with NaN.
fn differ(x: &Tensor, y: &Tensor) -> bool {
    let [x_is_number, y_is_number] = [x, y].map(|tensor| tensor.eq(tensor));
    let unequal = x_is_number.if_else(x.ne(y), y_is_number);
    unequal.sum_all().item() > 0.0
}
