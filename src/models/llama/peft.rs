//! A Llama's LoRA adapters, in the folder that Hugging Face's PEFT library reads and writes.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::Path;

use serde_json::{Value, json};

use super::finetune::names;
use super::load::{failure, linears, refusal};
use super::{Llama, LlamaBlock};
use crate::atomic::replace_file;
use crate::module::{Module, Parameter};
use crate::nn::{Adapters, Lora, shallow_copy};
use crate::store::{StoreError, load_safetensors, save_model};

const WEIGHTS: &str = "adapter_model.safetensors";
const CONFIG: &str = "adapter_config.json";
const MAX_CONFIG_BYTES: u64 = 1 << 24;

/// The fields that are read, and those on which a trained adapter's results do not depend. Any other must
/// be turned off, so that a variant that PEFT gains later is refused too.
const ACCEPTED: &str = "r lora_alpha target_modules auto_mapping base_model_name_or_path eva_config
    inference_mode layers_pattern lora_dropout megatron_core peft_version qalora_group_size revision
    runtime_config task_type";

impl Llama {
    /// Writes the adapters as PEFT does: `adapter_model.safetensors` and `adapter_config.json`, in `folder`,
    /// which is made if need be. Each file is replaced whole or not at all.
    ///
    /// # Errors
    ///
    /// If a file cannot be written. Or if there are no adapters, they differ in rank or alpha, or one is
    /// outside the blocks.
    pub fn save_lora(&self, folder: impl AsRef<Path>) -> Result<(), StoreError> {
        let (folder, adapters) = (folder.as_ref(), Adapters::of(self));
        let (mut settings, mut targets) = (Vec::new(), Vec::new());
        for (path, layer) in linears(&mut shallow_copy(self).model.layers) {
            if let Some(lora) = &layer.lora {
                settings.push((lora.a.value().shape()[0], lora.alpha));
                targets.push(path);
            }
        }
        settings.dedup();
        if adapters.parameters().len() != 2 * targets.len() {
            return Err(refusal(
                folder,
                "an adapter outside the blocks cannot be saved",
            ));
        }
        let (rank, alpha) = match settings[..] {
            [only] => only,
            [] => return Err(refusal(folder, "the model has no adapters to save")),
            _ => return Err(refusal(folder, "the adapters differ in rank or alpha")),
        };
        // A layer that is adapted in every block goes by its short name.
        for short in LlamaBlock::LINEARS.map(|path| path.rsplit('.').next().unwrap_or(path)) {
            if targets.iter().filter(|it| names(short, it)).count() == self.model.layers.len() {
                targets.retain(|it| !names(short, it));
                targets.push(short.into());
            }
        }
        let config = json!({
            "peft_type": "LORA",
            "task_type": "CAUSAL_LM",
            "r": rank,
            "lora_alpha": alpha,
            "target_modules": targets,
        });
        fs::create_dir_all(folder).map_err(|error| failure(folder, error))?;
        save_model(folder.join(WEIGHTS), &adapters)?;
        let path = folder.join(CONFIG);
        replace_file(&path, |file| writeln!(file, "{config:#}"))
            .map_err(|error| failure(&path, error))
    }

    /// Gives the blocks the adapters that PEFT or [`save_lora`](Self::save_lora) wrote, in place of any that
    /// they have, and freezes all else. `path` is the folder, or the safetensors file in it.
    ///
    /// A `lora_dropout` is passed over: it changes no prediction, and further training goes without it.
    ///
    /// # Errors
    ///
    /// If a file cannot be read, the config asks for anything but plain LoRA on a list of the blocks'
    /// layers, or an entry is missing, extra or misshapen. The model is then unchanged.
    pub fn load_lora(&mut self, path: impl AsRef<Path>) -> Result<(), StoreError> {
        let path = path.as_ref();
        let weights = match fs::metadata(path).map_err(|error| failure(path, error))? {
            found if found.is_dir() => path.join(WEIGHTS),
            _ => path.into(),
        };
        let config = weights.with_file_name(CONFIG);
        let (rank, alpha, targets) = read_config(&config)?;
        let mut layers = linears(&mut self.model.layers);
        let is_unknown = |target: &&String| !layers.iter().any(|(path, _)| names(target, path));
        if let Some(target) = targets.iter().find(is_unknown) {
            let reason = format!("target_modules has {target:?}, which is no layer of a block");
            return Err(refusal(&config, reason));
        }

        let (mut state, mut found) = (load_safetensors(&weights)?, BTreeMap::new());
        for (path, layer) in &layers {
            if !targets.iter().any(|target| names(target, path)) {
                continue;
            }
            let mut factor = |name: &str, shape: [usize; 2]| {
                let name = format!("{}{path}.{name}", Adapters::PREFIX);
                let fault = match state.remove(&name) {
                    None => "is missing".into(),
                    Some(x) if x.shape() != shape => {
                        format!("has shape {:?}, not {shape:?}", x.shape())
                    }
                    Some(x) if !x.dtype().is_float() => format!("holds {}, not floats", x.dtype()),
                    Some(x) => return Ok(Parameter::new(x)),
                };
                Err(refusal(&weights, format!("{name} {fault}")))
            };
            let base = layer.weight.value();
            let a = factor(Lora::NAMES[0], [rank, base.shape()[1]])?;
            let b = factor(Lora::NAMES[1], [base.shape()[0], rank])?;
            found.insert(path.clone(), Lora { a, b, alpha });
        }
        if let Some(name) = state.keys().next() {
            return Err(refusal(&weights, format!("{name:?} is extra")));
        }
        for (path, layer) in &mut layers {
            layer.lora = found.remove(path);
        }
        self.train_only_adapters();
        Ok(())
    }
}

/// The rank, the alpha and the targets. A field that is left out means what it does to PEFT.
fn read_config(path: &Path) -> Result<(usize, f64, Vec<String>), StoreError> {
    if fs::metadata(path).is_ok_and(|file| file.len() > MAX_CONFIG_BYTES) {
        let reason = format!("it is past the limit of {MAX_CONFIG_BYTES} bytes");
        return Err(refusal(path, reason));
    }
    let text = fs::read_to_string(path).map_err(|error| failure(path, error))?;
    let config: Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| refusal(path, format!("it is not JSON: {error}")))?;
    let refuse = |field: &str, why: &str| match config.get(field) {
        None => refusal(path, format!("{field} is missing")),
        Some(given) => refusal(path, format!("{} is {given}, {why}", field.escape_debug())),
    };
    if config["peft_type"] != "LORA" {
        return Err(refuse("peft_type", "and only \"LORA\" is implemented"));
    }
    for (field, given) in config.as_object().into_iter().flatten() {
        let usual = match &field[..] {
            "peft_type" => continue,
            field if ACCEPTED.split_whitespace().any(|it| it == field) => continue,
            "bias" => json!(["none"]),
            // The other ways to begin change the base weights too.
            "init_lora_weights" => json!([true, false, "gaussian", "eva", "orthogonal"]),
            _ => json!([null, false, [], {}]),
        };
        if !usual.as_array().is_some_and(|usual| usual.contains(given)) {
            return Err(refuse(field, "which is not implemented"));
        }
    }
    let rank = (config.get("r").map_or(Some(8), Value::as_u64))
        .and_then(|rank| usize::try_from(rank).ok().filter(|&rank| rank > 0))
        .ok_or_else(|| refuse("r", "which is not a whole number above 0"))?;
    let alpha = (config.get("lora_alpha").map_or(Some(8.0), Value::as_f64))
        .filter(|&alpha| alpha > 0.0)
        .ok_or_else(|| refuse("lora_alpha", "which is not a number above 0"))?;
    let targets = serde_json::from_value::<Vec<String>>(config["target_modules"].clone());
    let targets = (targets.ok().filter(|targets| !targets.is_empty()))
        .ok_or_else(|| refuse("target_modules", "and only a list of names is implemented"))?;
    Ok((rank, alpha, targets))
}
