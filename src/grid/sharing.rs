//! Finding what the ranks' models have in common, as threads can when they borrow one model.

use std::collections::HashSet;
use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::LazyLock;

use super::error::require;
use super::{Communicator, GridError};
use crate::module::{Module, Parameter};
use crate::tensor::Tensor;
use crate::tensor_ops::{Device, with_device};

const REMEDY: &str = "make the model, and its optimiser, inside each rank's work";

/// The parameters of a rank's model that another rank holds too, with their paths.
pub(super) struct SharedParameters(Vec<(String, Parameter<Tensor>)>);

impl SharedParameters {
    /// Every rank calls this, on models that are alike. A shared buffer is an error, since nothing
    /// like freezing keeps one still.
    pub fn find(world: &dyn Communicator, model: &dyn Module<Tensor>) -> Result<Self, GridError> {
        let parameters = model.named_parameters();
        let shared = Self(held_elsewhere(world, parameters, |(_, it)| it.id())?);
        shared.check_frozen()?;
        let buffers = held_elsewhere(world, buffers("", model), |&(_, address)| address)?;
        require!(
            buffers.is_empty(),
            "the buffer {} is shared between ranks, and each would change it: {REMEDY}",
            buffers[0].0
        );
        Ok(shared)
    }

    /// Fails unless all are frozen.
    pub fn check_frozen(&self) -> Result<(), GridError> {
        for (path, parameter) in &self.0 {
            require!(
                parameter.is_frozen(),
                "the parameter {path} is shared between ranks, and each would step it: {REMEDY}"
            );
        }
        Ok(())
    }
}

/// The path and the address of each buffer at or below `module`.
fn buffers(prefix: &str, module: &dyn Module<Tensor>) -> Vec<(String, usize)> {
    let mut found = Vec::new();
    for (name, buffer) in module.own_buffers() {
        found.push((format!("{prefix}{name}"), buffer.address()));
    }
    for (name, child) in module.children() {
        found.extend(buffers(&format!("{prefix}{name}."), child));
    }
    found
}

/// Those of `items` whose `key` another rank of this process has too. Every rank gives as many.
fn held_elsewhere<T, K: Hash>(
    world: &dyn Communicator,
    mut items: Vec<T>,
    key: impl Fn(&T) -> K,
) -> Result<Vec<T>, GridError> {
    if items.is_empty() {
        return Ok(items);
    }
    // Separate processes give out the same ids and addresses, so each hashes them its own way.
    static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    // 52 bits stay exact even in a kernel that adds in f64.
    let hash = |item: &T| (HASHER.hash_one(key(item)) >> 12) as i64;

    // Each rank fills its own row of a table of zeros, so the sum holds all the rows.
    let size = world.ranks() * items.len();
    let row = world.rank() * items.len()..(world.rank() + 1) * items.len();
    let mut table = vec![0; size];
    table.splice(row.clone(), items.iter().map(hash));
    // A GPU would hold only 32 bits of each.
    let sum = with_device(Device::current().host(), || {
        world.all_reduce(&Tensor::from_vec(table, size))
    })?;
    let mut table = sum.to_vec::<i64>();
    table.drain(row);
    let others: HashSet<i64> = table.into_iter().collect();
    items.retain(|item| others.contains(&hash(item)));
    Ok(items)
}
