//! A model, or a whole training run, in one safetensors file.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use super::error::{on_file, require};
use super::safetensors::{Metadata, SafetensorsReader, write};
use super::{Cause, StoreError, save_safetensors};
use crate::module::Module;
use crate::nn::{Model, StateCell, StateCells};
use crate::optim::Optimizer;
use crate::random::{generator_state, set_generator_state};
use crate::tensor::Tensor;

/// The version of the layout that is written, and the newest that can be read.
const VERSION: u64 = 3;

const VERSION_KEY: &str = "matchstick.checkpoint";
const RATE_KEY: &str = "learning_rate";
const GENERATOR_KEY: &str = "generator";
const SETTING_PREFIX: &str = "optimizer.";
const NOTE_PREFIX: &str = "note.";

/// How the optimiser's tensors begin. No field of a model can have a slash in its name.
pub(super) const OPTIMIZER_PREFIX: &str = "optimizer/";

/// Text of your own that a checkpoint keeps: the epoch, the losses so far, a vocabulary.
pub type Notes = BTreeMap<String, String>;

/// Writes a model's parameters and buffers as a safetensors file, under PyTorch's names.
///
/// # Errors
///
/// If the file cannot be written.
pub fn save_model(
    path: impl AsRef<Path>,
    model: &(impl Module<Tensor> + ?Sized),
) -> Result<(), StoreError> {
    save_safetensors(path, &model.state_dict())
}

/// Writes all that a run needs to carry on: the model, the optimiser's state, learning rate and
/// [`settings`](Optimizer::settings), the state of this thread's random generator, and `notes`.
/// Saving changes none of them.
///
/// ```
/// use matchstick::prelude::*;
/// use matchstick::store::{Notes, load_checkpoint, save_checkpoint};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("run.safetensors");
/// let model = Linear::new(2, 1);
/// let optimizer = Adam::new(model.parameters(), 0.01);
/// save_checkpoint(&path, &model, &optimizer, &Notes::from([("epoch".into(), "3".into())]))?;
///
/// let model = Linear::new(2, 1);
/// let mut optimizer = Adam::new(model.parameters(), 0.5);
/// let notes = load_checkpoint(&path, &model, &mut optimizer)?;
/// assert_eq!(notes["epoch"], "3");
/// assert_eq!(optimizer.learning_rate(), 0.01);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// If the file cannot be written, or the optimiser has state for a parameter outside the model.
pub fn save_checkpoint(
    path: impl AsRef<Path>,
    model: &(impl Module<Tensor> + ?Sized),
    optimizer: &(impl Optimizer + ?Sized),
    notes: &Notes,
) -> Result<(), StoreError> {
    let mut metadata = Metadata::from([
        (VERSION_KEY.into(), VERSION.to_string()),
        // Rust prints a float with enough digits to read back the very same one.
        (RATE_KEY.into(), optimizer.learning_rate().to_string()),
        (
            GENERATOR_KEY.into(),
            serde_json::json!(generator_state()).to_string(),
        ),
    ]);
    for (name, value) in optimizer.settings() {
        metadata.insert(format!("{SETTING_PREFIX}{name}"), value);
    }
    metadata
        .extend((notes.iter()).map(|(key, text)| (format!("{NOTE_PREFIX}{key}"), text.clone())));
    on_file(path, |path| {
        write(path, &slots(model, optimizer)?.values(), metadata)
    })
}

/// Restores all that [`save_checkpoint`] wrote, and returns the notes.
///
/// Make the model and the optimiser as the first run did, with any learning rate. Call this last,
/// since anything that then draws a random number changes the run.
///
/// # Errors
///
/// If the file cannot be read, is not a checkpoint or is of a newer version; if it records another
/// kind of optimiser, or other settings; or if any entries are missing, extra or misshapen, when one
/// error lists them all. The model, the optimiser and the generator are then unchanged.
pub fn load_checkpoint(
    path: impl AsRef<Path>,
    model: &(impl Module<Tensor> + ?Sized),
    optimizer: &mut (impl Optimizer + ?Sized),
) -> Result<Notes, StoreError> {
    on_file(path, |path| {
        let reader = SafetensorsReader::open(path)?;
        let metadata = reader.metadata();
        let notes = notes(&metadata)?;
        let rate = field(&metadata, RATE_KEY, |text| {
            (text.parse().ok()).filter(|rate| (0.0..f64::INFINITY).contains(rate))
        })?;
        let generator = field(&metadata, GENERATOR_KEY, |text| {
            (serde_json::from_str::<[u64; 4]>(text).ok()).filter(|&words| words != [0; 4])
        })?;
        check_settings(&metadata, optimizer)?;
        // The first step that changes anything is the last that can fail.
        let loaded = slots(model, optimizer)?.load(&reader.tensors()?, false);
        if let Err(misfit) = &loaded {
            let faults = misfit.faults();
            require!(
                !faults.iter().all(|it| it.starts_with(OPTIMIZER_PREFIX)),
                "the model fits, but was saved with another optimiser:\n  {}",
                faults.join("\n  ")
            );
        }
        loaded?;
        optimizer.set_learning_rate(rate);
        set_generator_state(generator);
        Ok(notes)
    })
}

/// A checkpoint's notes, which may say what model to make for it. No tensor is read.
///
/// # Errors
///
/// If the file cannot be read, is not a checkpoint, or is of a newer version.
pub fn read_notes(path: impl AsRef<Path>) -> Result<Notes, StoreError> {
    on_file(path, |path| {
        notes(&SafetensorsReader::open(path)?.metadata())
    })
}

/// Compares the settings that the file and `optimizer` both have. A file of version 1 has none.
fn check_settings(metadata: &Metadata, optimizer: &(impl Optimizer + ?Sized)) -> Result<(), Cause> {
    let fault = |(name, now): (&str, String)| {
        let saved = metadata.get(&format!("{SETTING_PREFIX}{name}"))?;
        (*saved != now).then(|| format!("{name} was {}, and is now {now}", saved.escape_debug()))
    };
    let faults = Vec::from_iter(optimizer.settings().into_iter().filter_map(fault));
    require!(
        faults.is_empty(),
        "it was saved with another optimiser:\n  {}\nMake the optimiser as the first run did, or \
         take the weights alone with `load_model`",
        faults.join("\n  ")
    );
    Ok(())
}

/// The model's cells and the optimiser's, under their names in the file.
fn slots(
    model: &(impl Module<Tensor> + ?Sized),
    optimizer: &(impl Optimizer + ?Sized),
) -> Result<StateCells, Cause> {
    let paths: HashMap<_, _> = (model.named_parameters().into_iter())
        .map(|(path, parameter)| (parameter.id(), path))
        .collect();
    let mut slots = StateCells::of(model);
    for (parameter, name, cell) in optimizer.state() {
        let Some(path) = paths.get(&parameter.id()) else {
            return Err(Cause::Contents(format!(
                "the optimiser trains a parameter of shape {:?} that is not in the model",
                parameter.value().shape()
            )));
        };
        slots.add(
            format!("{OPTIMIZER_PREFIX}{path}.{name}"),
            StateCell::Buffer(cell),
        );
    }
    Ok(slots)
}

/// Whether the file is a checkpoint. One that is too new to read is an error.
pub(super) fn is_checkpoint(metadata: &Metadata) -> Result<bool, Cause> {
    if !metadata.contains_key(VERSION_KEY) {
        return Ok(false);
    }
    let version: u64 = field(metadata, VERSION_KEY, |text| text.parse().ok())?;
    require!(
        version <= VERSION,
        "it is a checkpoint of version {version}, and this matchstick reads up to version \
         {VERSION}: install a newer one"
    );
    Ok(true)
}

fn notes(metadata: &Metadata) -> Result<Notes, Cause> {
    require!(
        is_checkpoint(metadata)?,
        "it is not a checkpoint: it holds tensors alone, with no optimiser or notes"
    );
    let note = |(key, text): (&String, &String)| {
        Some((key.strip_prefix(NOTE_PREFIX)?.to_owned(), text.clone()))
    };
    Ok(metadata.iter().filter_map(note).collect())
}

fn field<T>(
    metadata: &Metadata,
    key: &str,
    parse: impl FnOnce(&str) -> Option<T>,
) -> Result<T, Cause> {
    let value = metadata.get(key).and_then(|text| parse(text));
    value.ok_or_else(|| Cause::Contents(format!("its {key} is missing or not valid")))
}
