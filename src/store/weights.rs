//! Filling a model from saved weights, which may be someone else's and have other names.

use std::collections::HashMap;
use std::path::Path;

use super::StoreError;
use super::checkpoint::{OPTIMIZER_PREFIX, is_checkpoint};
use super::error::{on_file, require};
use super::shards::each_shard;
use crate::module::Module;
use crate::nn::{LoadReport, StateCells, StateDict};
use crate::tensor::Tensor;

/// Fills a model from a safetensors file, or from the model's part of a checkpoint, as
/// [`load_state_dict`](crate::nn::Model::load_state_dict) does. `path` may be anything that
/// [`load_safetensors`](super::load_safetensors) takes.
///
/// Make the model inside [`skip_init`](crate::nn::skip_init), and loading takes little more memory
/// than the weights themselves.
///
/// # Errors
///
/// If a file cannot be read, or any entries are missing, extra or misshapen. One error lists them
/// all, and the model is unchanged.
pub fn load_model(
    path: impl AsRef<Path>,
    model: &(impl Module<Tensor> + ?Sized),
) -> Result<(), StoreError> {
    load_model_with(path, model, &LoadOptions::new()).map(drop)
}

/// How [`load_model_with`] brings a file's names to a model's.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct LoadOptions {
    skipped: Vec<String>,
    renamed: Vec<(String, String)>,
    partial: bool,
}

impl LoadOptions {
    /// Every entry is loaded under its own name, and none may be missing or extra.
    pub fn new() -> Self {
        Self::default()
    }

    /// Replaces `from` by `to` wherever it is in a name. Several renamings apply in turn.
    pub fn rename(mut self, from: &str, to: &str) -> Self {
        self.renamed.push((from.into(), to.into()));
        self
    }

    /// Leaves out each entry whose name in the file begins with `prefix`.
    pub fn skip(mut self, prefix: &str) -> Self {
        self.skipped.push(prefix.into());
        self
    }

    /// Lets entries be missing or extra, as [`load_partial`](crate::nn::Model::load_partial) does.
    pub fn partial(mut self) -> Self {
        self.partial = true;
        self
    }

    fn name_for(&self, stored: &str) -> Option<String> {
        let rename = |name: String, (from, to): &(String, String)| name.replace(from, to);
        let is_skipped = self.skipped.iter().any(|it| stored.starts_with(it));
        (!is_skipped).then(|| self.renamed.iter().fold(stored.into(), rename))
    }
}

/// [`load_model`], with `options`. It reports what a partial load left out, by the new names.
///
/// ```
/// use matchstick::prelude::*;
/// use matchstick::store::{LoadOptions, load_model_with, save_model};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("model.safetensors");
/// save_model(&path, &Sequential::new().then(Linear::new(2, 3)).then(LayerNorm::new(3)))?;
/// let options = LoadOptions::new().rename("0.", "").partial();
/// let report = load_model_with(&path, &Linear::new(2, 3), &options)?;
/// assert_eq!(report.extra, ["1.bias", "1.weight"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// As for [`load_model`], or if two entries get one name.
pub fn load_model_with(
    path: impl AsRef<Path>,
    model: &(impl Module<Tensor> + ?Sized),
    options: &LoadOptions,
) -> Result<LoadReport, StoreError> {
    let cells = StateCells::of(model);
    let (wanted, mut state, mut origins) = (cells.paths(), StateDict::new(), HashMap::new());
    each_shard(path.as_ref(), |shard| {
        let checkpoint = is_checkpoint(&shard.metadata())?;
        for stored in shard.names() {
            let is_weight = !(checkpoint && stored.starts_with(OPTIMIZER_PREFIX));
            let Some(name) = options.name_for(&stored).filter(|_| is_weight) else {
                continue;
            };
            let first = origins.entry(name.clone()).or_insert(stored.clone());
            require!(
                *first == stored,
                "both {first:?} and {stored:?} are renamed {name:?}"
            );
            // Only the name of an extra entry matters, so it is not read.
            let tensor = match wanted.contains(&name) {
                true => shard.tensor(&stored)?,
                false => Tensor::zeros(0),
            };
            state.insert(name, tensor);
        }
        Ok(())
    })?;
    on_file(path, |_| Ok(cells.load(&state, options.partial)?))
}
